// Splitting a difference between two planes into bands, and adding back a share of each.
#pragma once

#include "kernels/history/planes.h"

namespace picosr::history {
namespace {

// The low band's filter is (5, 6, 5) / 16 along each axis.
INLINE Words blurred(Words before, Words at, Words after) {
    return at + (before - at + after - at) * all(10240);
}

// Spreads each cell over its neighbours by (1, 2, 1) along each axis, and multiplies it by `scale`.
void smooth(float *cells, int across, int down, float scale) {
    std::vector<float> above(cells, cells + across), sums(across + 2);
    for (int j = 0; j < down; j++, cells += across) {
        const float *below = j + 1 < down ? cells + across : cells;
        for (int i = 0; i < across; i++)
            sums[i + 1] = above[i] + below[i] + 2 * cells[i];
        std::copy_n(cells, across, above.data());
        sums[0] = sums[1], sums[across + 1] = sums[across];
        for (int i = 0; i < across; i++)
            cells[i] = (sums[i] + sums[i + 2] + 2 * sums[i + 1]) * (scale / 16);
    }
}

void split(Plane now, Plane base, Plane low, float *energies, float *means) {
    constexpr int SUMS = Products::SUMS, IN_CELL = SUMS * CELL / WORDS, LEVEL = 1 << (BITS - 8);
    const int across = now.width / CELL, down = now.height / CELL, length = across * IN_CELL;
    const ptrdiff_t count = ptrdiff_t(across) * down;
    float *const totals[] = {energies, energies + count, means};
    std::vector<int32_t> sums(3 * length);
    const auto difference = [=](int x, int y) { return read(now.at(x, y)) - read(base.at(x, y)); };
    for (int top = 0; top < now.height; top += CELL) {
        for (int x = 0; x < now.width; x += WORDS) {
            Words whole[CELL + 2], along[CELL + 2];
            UNROLL(6)
            for (int i = 0; i < CELL + 2; i++) {
                const int y = top + i - 1;
                whole[i] = difference(x, y);
                along[i] = blurred(difference(x - 1, y), whole[i], difference(x + 1, y));
            }
            Products products[3];
            UNROLL(4)
            for (int i = 0; i < CELL; i++) {
                const Words blur = blurred(along[i], along[i + 1], along[i + 2]);
                const Words high = within(whole[i + 1] - blur, 1 << BITS), kept = within(blur, 1 << BITS);
                write(low.at(x, top + i), blur);
                products[0].add(high, high), products[1].add(kept, kept), products[2].add(kept, all(1));
            }
            for (int kind = 0; kind < 3; kind++)
                products[kind].write(&sums[kind * length + x / WORDS * SUMS]);
        }
        for (int kind = 0; kind < 3; kind++) {
            float *cells = totals[kind] + top / CELL * ptrdiff_t(across);
            const int32_t *parts = &sums[kind * length];
            for (int i = 0; i < across; i++) {
                int32_t sum = 0;
                for (int k = 0; k < IN_CELL; k++)
                    sum += parts[i * IN_CELL + k];
                cells[i] = float(sum);
            }
        }
    }
    smooth(means, across, down, 1.f / (CELL * CELL * LEVEL));
    for (ptrdiff_t i = 0; i < count; i++)
        energies[2 * count + i] = means[i] * means[i];
    for (int band = 0; band < BANDS; band++)
        smooth(energies + band * count, across, down, band < 2 ? 1.f / (CELL * CELL * LEVEL * LEVEL) : 1);
}

// Interpolates a row of cells to each sample, linearly between the cells' centres.
void spread(const int16_t *RESTRICT cells, int across, int16_t *RESTRICT row) {
    std::fill_n(row, CELL / 2, cells[0]);
    row += CELL / 2;
    for (int i = 0; i + 1 < across; i++) {
        const int16_t eighth = int16_t((cells[i + 1] - cells[i] + 4) >> 3);
        for (int k = 0; k < CELL; k++)
            row[i * CELL + k] = int16_t(cells[i] + (2 * k + 1) * eighth);
    }
    std::fill_n(row + (across - 1) * CELL, CELL / 2, cells[across - 1]);
}

// Gives a row of cells the high band's gain, the low band's, and what the coarse band's gain adds to that.
// The gains are in 32768ths, with room for rounding, and the addition is in eighths of a sample's unit.
void weigh(const float *gains, const float *means, ptrdiff_t count, int across, int16_t *RESTRICT cells) {
    for (int i = 0; i < across; i++) {
        const float low = gains[count + i],
                    more = means[i] * (gains[2 * count + i] - low) * (8 << (BITS - 8));
        cells[i] = int16_t(gains[i] * 32760), cells[across + i] = int16_t(low * 32760);
        cells[2 * across + i] = int16_t(std::max(std::min(more, 16000.f), -16000.f));
    }
}

void mix(Plane now, Plane base, Plane low, const float *gains, const float *means, Plane out) {
    const int width = now.width, across = width / CELL, down = now.height / CELL;
    std::vector<int16_t> rows(2 * BANDS * width), cells(BANDS * across);
    int16_t *upper = rows.data(), *lower = upper + BANDS * width;
    for (int j = -1; j < down; j++) {
        const ptrdiff_t first = std::min(j + 1, down - 1) * ptrdiff_t(across);
        weigh(gains + first, means + first, ptrdiff_t(across) * down, across, cells.data());
        std::swap(upper, lower);
        for (int band = 0; band < BANDS; band++)
            spread(&cells[band * across], across, lower + band * width);
        const int16_t *above = j < 0 ? lower : upper;
        for (int top = j * CELL + CELL / 2, y = std::max(0, top); y < std::min(top + CELL, now.height); y++)
            for (int x = 0; x < width; x += WORDS) {
                const auto weight = [&](int band) {
                    const Words start = read(above + band * width + x), end = read(lower + band * width + x);
                    return start + (end - start) * all((2 * (y - top) + 1) << 12);
                };
                const Words old = read(base.at(x, y)), blur = read(low.at(x, y));
                const Words high = read(now.at(x, y)) - old - blur;
                const Words sum = old + high * weight(0) + blur * weight(1) + weight(2) * all(4096);
                // The bound keeps every later sum within its bits, however far filters have overshot.
                write(out.at(x, y), within(sum, 9 << (BITS - 3)));
            }
    }
    repeat_edges(out, width, now.height);
}

} // namespace
} // namespace picosr::history
