// The kernels are plain loops, which the compiler vectorises for each instruction set. None reorders a float
// sum, so all give the same bytes.
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "kernels/mosaic/deep.h"
#include "simd/simd.h"

namespace picosr::mosaic {
namespace {

template <class T> T least(T a, T b) { return b < a ? b : a; }
template <class T> T most(T a, T b) { return b > a ? b : a; }

// The colour in the even columns of row `y`, or in the odd ones.
template <class T> int colour_at(const Mosaic<T> &mosaic, int y, int odd) {
    return ((y ^ mosaic.red_row) & 1) + (odd ^ mosaic.red_column);
}

template <class T> void encode(const Mosaic<T> &mosaic, const Coding &coding, uint8_t *__restrict codes) {
    const int width = mosaic.width;
    const float black = coding.black, top = float(ROOTS - 1) * (ROOTS - 1);
    const uint8_t *nearest = coding.nearest;
    std::vector<uint16_t> row(width);
    uint16_t *__restrict roots = row.data();
    for (int y = 0; y < mosaic.height; y++, codes += width) {
        const T *samples = mosaic.samples + ptrdiff_t(y) * width;
        const float even = top / coding.spans[colour_at(mosaic, y, 0)];
        const float odd = top / coding.spans[colour_at(mosaic, y, 1)];
        for (int x = 0; x < width; x++) {
            const float scaled = (samples[x] - black) * (x & 1 ? odd : even);
            roots[x] = uint16_t(int(std::sqrt(least(top, most(0.f, scaled))) + 0.5f));
        }
        for (int x = 0; x < width; x++)
            codes[x] = nearest[roots[x]];
    }
}

// What each code stands for in each colour, above black.
struct Levels {
    float of[3][256];

    Levels(const Coding &coding, const float *curve) {
        for (int colour = 0; colour < 3; colour++)
            for (int code = 0; code < 256; code++)
                of[colour][code] = coding.spans[colour] * curve[code];
    }
};

// Three rows around one, each readable from column -1 to the width.
struct Around {
    const float *up, *at, *down;
};

// Bilinear interpolation at column `x`, of the colour that shares the row with green, green, and the third.
// Equal samples give themselves back exactly.
struct Colours {
    float own, green, other;
};
INLINE Colours interpolate(Around rows, int x, bool on_green) {
    const float across = (rows.at[x - 1] + rows.at[x + 1]) * 0.5f, down = (rows.up[x] + rows.down[x]) * 0.5f;
    const float corners = ((rows.up[x - 1] + rows.up[x + 1]) + (rows.down[x - 1] + rows.down[x + 1])) * 0.25f;
    const float centre = rows.at[x], cross = (across + down) * 0.5f;
    return {on_green ? across : centre, on_green ? centre : cross, on_green ? down : corners};
}

// Whether codes bend by more than rounding alone would make them, along either axis or, on green, diagonally.
void mark_bends(Ring<uint8_t> &codes, int y, int width, const uint8_t *greens, uint8_t *__restrict bends) {
    const uint8_t *above = codes[y - 2], *up = codes[y - 1], *at = codes[y], *down = codes[y + 1],
                  *below = codes[y + 2];
    for (int x = -1; x <= width; x++) {
        // Whether a + b is over 2 away from twice the centre, in operations on bytes.
        const auto bent = [&](uint8_t a, uint8_t b) {
            const uint8_t upper = uint8_t((a + b + 1) >> 1), lower = uint8_t(upper - ((a ^ b) & 1));
            return uint8_t(uint8_t(most(upper, at[x]) - at[x]) | uint8_t(at[x] - least(lower, at[x]))) > 1;
        };
        const uint8_t diagonally = bent(up[x - 1], down[x + 1]) | bent(up[x + 1], down[x - 1]);
        bends[x] = bent(at[x - 2], at[x + 2]) | bent(above[x], below[x]) | (diagonally & greens[x]);
    }
}

// `answer` and the results are in the order of `Colours`.
template <class T>
NOINLINE void deepen_row(Around exact, Around coded, const float *answer, const uint8_t *busy,
                         const Coding &coding, int green_column, int width, T *__restrict owns,
                         T *__restrict greens, T *__restrict others) {
    const float low = coding.low, high = coding.high, half = std::is_integral_v<T> ? 0.5f : 0;
    for (int x = 0; x < width; x++) {
        const bool on_green = (x & 1) == green_column;
        const Colours smooth = interpolate(exact, x, on_green), seen = interpolate(coded, x, on_green);
        const float weight = busy[x];
        const auto sample = [&](float base, float detail) {
            const float value = least(high, most(low, base + weight * detail));
            if constexpr (std::is_integral_v<T>)
                return T(int(value + half));
            else
                return value;
        };
        owns[x] = sample(smooth.own, answer[x] - seen.own);
        greens[x] = sample(smooth.green, answer[width + x] - seen.green);
        others[x] = sample(smooth.other, answer[2 * width + x] - seen.other);
    }
}

NOINLINE void decode(const uint8_t *pixels, const Levels &levels, int width, float *__restrict red,
                     float *__restrict green, float *__restrict blue) {
    for (int x = 0; x < width; x++, pixels += 3)
        red[x] = levels.of[0][pixels[0]], green[x] = levels.of[1][pixels[1]],
        blue[x] = levels.of[2][pixels[2]];
}

template <class T> NOINLINE void weave(const T *planes, ptrdiff_t width, T *__restrict pixels) {
    for (ptrdiff_t x = 0; x < width; x++)
        pixels[3 * x] = planes[x], pixels[3 * x + 1] = planes[width + x],
                   pixels[3 * x + 2] = planes[2 * width + x];
}

template <class T>
void deepen(const Mosaic<T> &mosaic, const uint8_t *all_codes, const Coding &coding, const float *unbiased,
            int start, int stop, T *out) {
    const int width = mosaic.width;
    const bool smooth = !unbiased;
    const Levels given(coding, coding.curve), answered(coding, smooth ? coding.curve : unbiased);
    const Mosaic<uint8_t> code_mosaic{all_codes, mosaic.height, width, mosaic.red_row, mosaic.red_column};
    Ring<float> exact(width), coded(width);
    Ring<uint8_t> codes(width), bends(width);
    std::vector<uint8_t> weights(width, 1);
    std::vector<float> answers(3 * size_t(width));
    std::vector<uint8_t> odds(width + 4); // From one of two offsets, this marks a row's green columns.
    for (size_t x = 0; x < odds.size(); x++)
        odds[x] = x & 1;
    std::vector<T> planes(3 * size_t(width));
    uint8_t *__restrict busy = weights.data();
    float *const answer = answers.data();

    for (int y = start - 6; y < stop; y++) {
        codes.load(code_mosaic, y + 3);
        if (y < start - 2)
            continue;
        exact.load(mosaic, y + 1);
        const float *even = given.of[colour_at(mosaic, y + 1, 0)],
                    *odd = given.of[colour_at(mosaic, y + 1, 1)];
        const uint8_t *next = codes[y + 1];
        float *__restrict values = coded[y + 1];
        for (int x = -2; x <= width; x += 2)
            values[x] = even[next[x]], values[x + 1] = odd[next[x + 1]];
        if (smooth)
            mark_bends(codes, y + 1, width, &odds[2 + (colour_at(mosaic, y + 1, 0) == 1)], bends[y + 1]);
        if (y < start)
            continue;
        if (smooth) {
            const uint8_t *up = bends[y - 1], *at = bends[y], *down = bends[y + 1];
            const auto column = [&](int x) { return up[x] | at[x] | down[x]; };
            for (int x = 0; x < width; x++)
                busy[x] = uint8_t(column(x - 1) | column(x) | column(x + 1));
        }
        const int own = 2 * ((y ^ mosaic.red_row) & 1), other = 2 - own;
        T *const samples = planes.data();
        decode(reinterpret_cast<const uint8_t *>(out), answered, width, answer + own * width, answer + width,
               answer + other * width);
        deepen_row({exact[y - 1], exact[y], exact[y + 1]}, {coded[y - 1], coded[y], coded[y + 1]}, answer,
                   busy, coding, colour_at(mosaic, y, 1) == 1, width, samples + own * width, samples + width,
                   samples + other * width);
        weave(samples, width, out);
        out += 3 * width;
    }
}

// How far a suspect lies beyond the samples of its colour, at least.
int margin(int sigma) { return least(255, 16 + 2 * sigma); }

// Judges the sample at column `x` of the middle one of seven rows, which lies beyond the eight nearest of its
// colour. A real point of light also lifts the four samples beside it, over those of their own colours.
bool judge(const uint8_t *const *rows, int x, int sigma, bool on_green, Suspect &suspect) {
    const int sign = rows[0][x] > rows[0][x + 2] ? 1 : -1;
    const auto at = [&](int dy, int dx) { return sign * rows[dy][x + dx]; };
    int top = -255, bottom = 255, lift = 0, gap = 256;
    const int axes[4][2] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    for (const auto &[dy, dx] : axes) {
        for (int s : {1, -1}) {
            top = most(top, at(2 * s * dy, 2 * s * dx)), bottom = least(bottom, at(2 * s * dy, 2 * s * dx));
            if (dy * dx == 0) {
                const int a = s * dy, b = s * dx;
                lift = most(lift,
                            at(a, b) -
                                (at(3 * a, 3 * b) + at(a + 2 * b, b + 2 * a) + at(a - 2 * b, b - 2 * a)) / 3);
            }
        }
        // The mended sample is the mean of the two opposite ones that are most alike.
        const int reach = on_green && dy && dx ? 1 : 2;
        const int first = rows[reach * dy][x + reach * dx], second = rows[-reach * dy][x - reach * dx];
        if (std::abs(first - second) < gap)
            gap = std::abs(first - second), suspect.mended = (first + second + 1) / 2;
    }
    const int excess = at(0, 0) - top - margin(sigma);
    const int spread = most(0, top - bottom - 3 * sigma);
    lift = most(0, lift - 2 * sigma);
    // Both bounds were chosen on photos: hardly any clean one has a sample that passes the first.
    suspect.sure = 2 * excess > 48 + 3 * spread + 8 * lift;
    return 2 * excess > 3 * lift;
}

void find_suspects(const Mosaic<uint8_t> &mosaic, int start, int stop, int sigma,
                   std::vector<Suspect> &found) {
    const int width = mosaic.width;
    Ring<uint8_t> codes(width);
    std::vector<uint8_t> flags(width);
    for (int y = start - 6; y < stop; y++) {
        codes.load(mosaic, y + 3);
        if (y < start)
            continue;
        const uint8_t *rows[7];
        for (int dy = -3; dy <= 3; dy++)
            rows[dy + 3] = codes[y + dy];
        const uint8_t *above = rows[1], *at = rows[3], *below = rows[5], limit = uint8_t(margin(sigma));
        uint8_t *__restrict beyond = flags.data();
        for (int x = 0; x < width; x++) {
            const auto around = [&](auto pick) {
                const auto three = [&](const uint8_t *row) {
                    return pick(pick(row[x - 2], row[x + 2]), row[x]);
                };
                return pick(pick(three(above), three(below)), pick(at[x - 2], at[x + 2]));
            };
            const uint8_t top = around([](uint8_t a, uint8_t b) { return most(a, b); });
            const uint8_t bottom = around([](uint8_t a, uint8_t b) { return least(a, b); });
            beyond[x] =
                uint8_t(uint8_t(most(at[x], top) - top) | uint8_t(bottom - least(at[x], bottom))) > limit;
        }
        for (int x = 0; const void *flag = std::memchr(beyond + x, 1, width - x); x++) {
            x = int(static_cast<const uint8_t *>(flag) - beyond);
            if (Suspect suspect{y, x, 0, 0};
                judge(rows + 3, x, sigma, colour_at(mosaic, y, x & 1) == 1, suspect))
                found.push_back(suspect);
        }
    }
}

} // namespace
} // namespace picosr::mosaic

void VERSION(picosr_mosaic)(picosr::mosaic::Kernels *kernels) {
    using namespace picosr::mosaic;
    *kernels = {{encode<uint16_t>, deepen<uint16_t>}, {encode<float>, deepen<float>}, find_suspects};
}
