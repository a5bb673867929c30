// Finding how each window of a frame has moved, and moving the earlier frame to match.
#pragma once

#include <cmath>

#include "kernels/history/planes.h"

namespace picosr::history {
namespace {

constexpr int SIDE = 2 * BLOCK; // of a window
constexpr int SHARP_TAPS = 8, QUICK_TAPS = 4;
constexpr int FURTHEST = 500 * PHASES; // Twice this, and a step more, still fits a vector.
static_assert(SIDE == WORDS);

// All are in 32768ths. Each weight of a filter is held twice, since 32 bits are the cheapest to broadcast.
struct Tables {
    int16_t sharp[PHASES][SHARP_TAPS][2], quick[PHASES][QUICK_TAPS][2];
    int16_t matching[SIDE][SIDE]; // It is at most an eighth, so that a window's sums of squares fit 32 bits.
    int16_t overlap[SIDE][SIDE];  // The four windows over a sample sum to one.

    Tables() {
        fill_lanczos(sharp), fill_lanczos(quick);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                const double bell = std::sin(PI * (x + 0.5) / SIDE) * std::sin(PI * (y + 0.5) / SIDE);
                const bool is_inner = x % (SIDE - 1) && y % (SIDE - 1); // Only there has a window a gradient.
                matching[y][x] = int16_t(is_inner * std::lround(4096 * std::pow(bell, 0.7)));
                overlap[y][x] = int16_t(std::lround(32768 * bell * bell));
            }
    }

  private:
    static constexpr double PI = 3.14159265358979323846;
    static double sinc(double x) { return x ? std::sin(PI * x) / (PI * x) : 1; }

    // The weight of the sample at the vector's whole part is held less one, since one itself does not fit.
    template <int Taps> static void fill_lanczos(int16_t (&table)[PHASES][Taps][2]) {
        for (int phase = 0; phase < PHASES; phase++) {
            double weights[Taps], sum = 0;
            for (int k = 0; k < Taps; k++) {
                const double x = k + 1 - Taps / 2 - double(phase) / PHASES;
                sum += weights[k] = sinc(x) * sinc(2 * x / Taps);
            }
            for (int k = 0; k < Taps; k++)
                table[phase][k][0] = table[phase][k][1] =
                    int16_t(std::lround(32768 * (weights[k] / sum - (k + 1 == Taps / 2))));
        }
    }
};

const Tables &tables() {
    static const Tables made;
    return made;
}

int whole_part(int steps) { return (steps + 2 * FURTHEST + 2 * PHASES) / PHASES - 2 * FURTHEST / PHASES - 2; }
int nearest(int steps) { return whole_part(steps + PHASES / 2); }

Motion vector_at(Flow flow, int i, int j) {
    return flow.vectors[std::clamp(j, 0, flow.down - 1) * flow.across + std::clamp(i, 0, flow.across - 1)];
}
Motion bounded(int x, int y) {
    return {int16_t(std::clamp(x, -FURTHEST, FURTHEST)), int16_t(std::clamp(y, -FURTHEST, FURTHEST))};
}

// Past the margin a plane only repeats, so a window that lies further out is moved in.
const int16_t *window_at(Plane plane, int x, int y) {
    constexpr int OUT = MARGIN - SHARP_TAPS;
    return plane.at(std::clamp(x, -OUT, plane.width + OUT - SIDE),
                    std::clamp(y, -OUT, plane.height + OUT - SIDE));
}

template <int Taps>
INLINE Words filtered(const int16_t *at, ptrdiff_t step, const int16_t (&weights)[Taps][2]) {
    Words sum = read(at);
    UNROLL(8)
    for (int k = 0; k < Taps; k++)
        sum = sum + read(at + (k + 1 - Taps / 2) * step) * twice(weights[k]);
    return sum;
}

// Calls `use(y, row)` for each row of the window that `motion` brings to a place.
template <int Taps, class Use>
INLINE void interpolate(Plane plane, int x, int y, Motion motion, const int16_t (&table)[PHASES][Taps][2],
                        Use use) {
    const int right = whole_part(motion.x), down = whole_part(motion.y);
    const int16_t *first = window_at(plane, x + right, y + down) - (Taps / 2 - 1) * plane.row;
    int16_t across[Taps][2], along[Taps][2]; // Copies stay in registers, though rows are written.
    memcpy(across, table[motion.x - right * PHASES], sizeof across);
    memcpy(along, table[motion.y - down * PHASES], sizeof along);
    alignas(32) int16_t rows[SIDE + Taps - 1][SIDE];
    for (int i = 0; i < SIDE + Taps - 1; i++)
        write(rows[i], filtered(first + i * plane.row, 1, across));
    for (int i = 0; i < SIDE; i++)
        use(i, filtered(rows[i + Taps / 2 - 1], SIDE, along));
}

// The search for one window's vector. It compares whole samples, but keeps a candidate's fraction.
class Search {
  public:
    Search(Plane now, Plane before, int x, int y, Motion usual)
        : best(usual), now(now.at(x, y)), before(before), x(x), y(y), usual(usual),
          weights(tables().matching) {}

    void consider(Motion motion) {
        const int right = nearest(motion.x), down = nearest(motion.y), key = right * 4096 + down;
        if (std::find(seen, seen + count, key) < seen + count)
            return;
        seen[count++] = key;
        const int16_t *other = window_at(before, x + right, y + down);
        Products squares;
        for (int i = 1; i < SIDE - 1; i++) {
            const Words apart =
                (read(now + i * before.row) - read(other + i * before.row)) * read(weights[i]);
            squares.add(apart, apart);
        }
        // Noise alone would scatter the vectors of a flat area, so each step from the usual costs a
        // twentieth.
        const int steps = std::abs(right - nearest(usual.x)) + std::abs(down - nearest(usual.y));
        const int64_t cost = int64_t(squares.total()) * (20 + std::min(steps, 4));
        if (cost < least)
            least = cost, best = motion;
    }

    void descend() {
        for (int step = 0; step < MOST_STEPS; step++) {
            const int64_t earlier = least;
            const int right = nearest(best.x) * PHASES, down = nearest(best.y) * PHASES;
            for (const int by : {-PHASES, PHASES})
                consider(bounded(right + by, down)), consider(bounded(right, down + by));
            if (least == earlier)
                break;
        }
    }

    // Takes one damped step of Lucas and Kanade's method. The next window starts from it, and takes another.
    void refine() {
        alignas(32) int16_t moved[SIDE * SIDE];
        interpolate(before, x, y, best, tables().quick,
                    [&](int i, Words row) { write(moved + i * SIDE, row); });
        Products xx, xy, yy, xt, yt, tt;
        for (int i = 1; i < SIDE - 1; i++) {
            const int16_t *row = moved + i * SIDE;
            const Words weight = read(weights[i]), apart = (read(now + i * before.row) - read(row)) * weight;
            const Words across = (read(row + 1) - read(row - 1)) * weight;
            const Words down = (read(row + SIDE) - read(row - SIDE)) * weight;
            xx.add(across, across), xy.add(across, down), yy.add(down, down);
            xt.add(across, apart), yt.add(down, apart), tt.add(apart, apart);
        }
        const double damping = tt.total() / 20 + 1, a = xx.total() + damping, b = xy.total(),
                     c = yy.total() + damping;
        // The gradients are over two samples, which would make this factor 2. Less keeps the step from
        // overshooting.
        const double factor = 1.2 * PHASES / (a * c - b * b), u = xt.total(), v = yt.total();
        const auto steps = [&](double sum) { return int(std::clamp(factor * sum, -24., 24.) + 24.5) - 24; };
        best = bounded(best.x + steps(c * u - b * v), best.y + steps(a * v - b * u));
    }

    Motion best;
    int64_t least = INT64_MAX; // The cost of the best.

  private:
    static constexpr int MOST_STEPS = 4, MOST_CANDIDATES = 8;
    const int16_t *now;
    Plane before;
    int x, y;
    Motion usual;
    const int16_t (*weights)[SIDE];
    int seen[MOST_CANDIDATES + 4 * MOST_STEPS], count = 0;
};

int median(int a, int b, int c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); }

void match(Plane now, Plane before, Flow coarser, Flow past, int zoom, Flow found) {
    const auto guess = [&](int i, int j) {
        const Motion half = vector_at(coarser, i / 2, j / 2);
        return bounded(2 * half.x, 2 * half.y);
    };
    int64_t typical = 0;
    for (int j = 0; j < found.down; j++)
        for (int i = 0; i < found.across; i++) {
            const Motion own = guess(i, j), earlier = vector_at(past, i * zoom, j * zoom);
            const Motion left = i ? vector_at(found, i - 1, j) : own,
                         above = j ? vector_at(found, i, j - 1) : own;
            const Motion usual = bounded(median(left.x, above.x, own.x), median(left.y, above.y, own.y));
            Search search(now, before, (i - 1) * BLOCK, (j - 1) * BLOCK, usual);
            for (const Motion candidate : {usual, left, above, bounded(earlier.x / zoom, earlier.y / zoom),
                                           own, guess(i + 2, j), guess(i, j + 2), Motion{0, 0}})
                search.consider(candidate);
            // At full size the candidates are mostly right, so only a match that is worse than of late goes
            // on.
            if (zoom > 1 || search.least > typical)
                search.descend();
            typical += (search.least - typical) / (search.least > typical ? 64 : 8);
            if (zoom == 1)
                search.refine();
            found.vectors[j * found.across + i] = search.best;
        }
}

void warp(Plane before, Flow flow, int across, int down, bool is_sharp, Plane moved) {
    const Tables &table = tables();
    std::fill_n(moved.at(-MARGIN, -BLOCK), BLOCK * moved.row, 0);
    for (int y = -BLOCK; y < moved.height; y += BLOCK) {
        std::fill_n(moved.at(-MARGIN, y + BLOCK), BLOCK * moved.row, 0);
        for (int x = -BLOCK; x < moved.width; x += BLOCK) {
            const Motion whole = vector_at(flow, (x / BLOCK + 1) * across, (y / BLOCK + 1) * down);
            const Motion motion = bounded(whole.x / across, whole.y / down);
            int16_t *const first = moved.at(x, y);
            const auto add = [&, row = moved.row](int i, Words words) {
                write(first + i * row, read(first + i * row) + words * read(table.overlap[i]));
            };
            if (is_sharp)
                interpolate(before, x, y, motion, table.sharp, add);
            else
                interpolate(before, x, y, motion, table.quick, add);
        }
    }
    repeat_edges(moved, moved.width, moved.height, 1);
}

} // namespace
} // namespace picosr::history
