// Splitting a difference between two planes into bands, and adding back a share of each.
#pragma once

#include "kernels/history/planes.h"

namespace picosr::history {
namespace {

constexpr int LOW = 3, COARSE = 4; // The bands before these are the fine ones.

// The filter that splits each axis in two is (1, 2, 1) / 4.
INLINE Words blurred(Words before, Words at, Words after) {
    return at + (before - at + after - at) * all(8192);
}

// Calls `use(i, bands)` for CELL rows of `now` less `base`. The four bands add up to that difference. They
// are fine along both axes, fine only down, fine only across, and low.
template <class Use> INLINE void for_bands(Plane now, Plane base, int x, int top, Use use) {
    const auto difference = [=](int x, int y) { return read(now.at(x, y)) - read(base.at(x, y)); };
    Words low[CELL + 2], high[CELL + 2];
    UNROLL(6)
    for (int i = 0; i < CELL + 2; i++) {
        const int y = top + i - 1;
        const Words whole = difference(x, y);
        low[i] = blurred(difference(x - 1, y), whole, difference(x + 1, y)), high[i] = whole - low[i];
    }
    UNROLL(4)
    for (int i = 0; i < CELL; i++) {
        const Words across = blurred(high[i], high[i + 1], high[i + 2]);
        const Words lowest = blurred(low[i], low[i + 1], low[i + 2]);
        const Words bands[] = {high[i + 1] - across, low[i + 1] - lowest, across, lowest};
        use(i, bands);
    }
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

void split(Plane now, Plane base, float *energies, float *means) {
    constexpr int SUMS = Products::SUMS, IN_CELL = SUMS * CELL / WORDS, LEVEL = 1 << (BITS - 8);
    const int across = now.width / CELL, down = now.height / CELL, length = across * IN_CELL;
    const ptrdiff_t count = ptrdiff_t(across) * down;
    std::vector<int32_t> sums(BANDS * length);
    for (int top = 0; top < now.height; top += CELL) {
        for (int x = 0; x < now.width; x += WORDS) {
            Products products[BANDS];
            for_bands(now, base, x, top, [&](int, const Words *bands) {
                UNROLL(4)
                for (int band = 0; band <= LOW; band++) {
                    const Words kept = within(bands[band], 1 << BITS);
                    products[band].add(kept, kept);
                }
                products[COARSE].add(bands[LOW], all(1));
            });
            for (int band = 0; band < BANDS; band++)
                products[band].write(&sums[band * length + x / WORDS * SUMS]);
        }
        for (int band = 0; band < BANDS; band++) {
            float *cells =
                (band == COARSE ? means : energies + band * count) + top / CELL * ptrdiff_t(across);
            const int32_t *parts = &sums[band * length];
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
        energies[COARSE * count + i] = means[i] * means[i];
    for (int band = 0; band < BANDS; band++)
        smooth(energies + band * count, across, down,
               band == COARSE ? 1 : 1.f / (CELL * CELL * LEVEL * LEVEL));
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

// Gives a row of cells the gains of the first four bands, and what the coarse band's gain adds to the low
// one's. The gains are in 32768ths, with room for rounding, and the addition is in eighths of a sample's
// unit.
void weigh(const float *gains, const float *means, ptrdiff_t count, int across, int16_t *RESTRICT cells) {
    for (int band = 0; band <= LOW; band++)
        for (int i = 0; i < across; i++)
            cells[band * across + i] = int16_t(gains[band * count + i] * 32760);
    for (int i = 0; i < across; i++) {
        const float more =
            means[i] * (gains[COARSE * count + i] - gains[LOW * count + i]) * (8 << (BITS - 8));
        cells[COARSE * across + i] = int16_t(std::max(std::min(more, 16000.f), -16000.f));
    }
}

void mix(Plane now, Plane base, const float *gains, const float *means, Plane out) {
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
        const int top = j * CELL + CELL / 2; // The first rows and the last lie in the margin.
        for (int x = 0; x < width; x += WORDS)
            for_bands(now, base, x, top, [&](int i, const Words *bands) {
                const auto weight = [&](int band) {
                    const Words start = read(above + band * width + x), end = read(lower + band * width + x);
                    return start + (end - start) * all((2 * i + 1) << 12);
                };
                Words sum = read(base.at(x, top + i)) + weight(COARSE) * all(4096);
                UNROLL(4)
                for (int band = 0; band <= LOW; band++)
                    sum = sum + bands[band] * weight(band);
                // The bound keeps every later sum within its bits, however far filters have overshot.
                write(out.at(x, top + i), within(sum, 9 << (BITS - 3)));
            });
    }
    repeat_edges(out, width, now.height);
}

} // namespace
} // namespace picosr::history
