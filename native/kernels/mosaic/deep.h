// Gives an 8-bit model's answer back the precision of a deep mosaic.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/mosaic/bilinear.h"

namespace picosr::mosaic {

// How the model saw the mosaic, and what it made of it.
struct Coded {
    const uint8_t *codes;        // the whole mosaic
    const uint8_t *answer;       // the band, as RGB
    const float *values, *steps; // [256]: the sample that a code stands for, and the distance between codes
    float low, high;             // the output's limits
};

// Second differences, in codes. Under the first, interpolation errs less than the model's rounding.
constexpr float SMOOTH = 0.5f, BUSY = 1.5f;

// Near detail, a missing sample is the model's, plus the interpolated part that coding rounded away. On
// smooth slopes, where the model would see only the steps between codes, it is the exact mosaic's
// interpolation.
template <class T>
void deepen_band(const Mosaic<T> &mosaic, const Coded &coded, int start, int stop, T *out) {
    const int width = mosaic.width;
    const Mosaic<uint8_t> codes{coded.codes, mosaic.height, width, mosaic.red_row, mosaic.red_column};
    Ring<float> exact(width), fractions(width), bends(width);
    Ring<uint8_t> code_rows(width);
    std::vector<float> smooth(3 * size_t(width)), sharp(smooth.size()), weights(width + 2),
        result(smooth.size());
    float inverses[256];
    for (int code = 0; code < 256; code++)
        inverses[code] = 1 / coded.steps[code];

    const auto prepare = [&](int y) {
        code_rows.load(codes, y);
        const uint8_t *code = code_rows[y];
        const float *at = exact[y], *up = exact[y - 1], *down = exact[y + 1], *above = exact[y - 2],
                    *below = exact[y + 2];
        float *bend = bends[y], *fraction = fractions[y];
        const int green = (y ^ mosaic.red_row ^ mosaic.red_column ^ 1) & 1;
        for (int x = -1; x <= width; x++) {
            const float twice = 2 * at[x], corners = (up[x - 1] + up[x + 1]) + (down[x - 1] + down[x + 1]);
            const float straight =
                std::max(std::abs(twice - at[x - 2] - at[x + 2]), std::abs(twice - above[x] - below[x]));
            bend[x] = std::max(straight, std::abs(twice - corners / 2) * float((x & 1) == green));
        }
        for (int x = -1; x <= width; x++) {
            bend[x] *= inverses[code[x]];
            fraction[x] = (at[x] - coded.values[code[x]]) * inverses[code[x]];
        }
    };

    const uint8_t *answer = coded.answer;
    for (int y = start - 6; y < stop; y++) {
        exact.load(mosaic, y + 3);
        if (y >= start - 2)
            prepare(y + 1);
        if (y < start)
            continue;
        bilinear_row(exact, mosaic, y, smooth.data());
        bilinear_row(fractions, mosaic, y, sharp.data());
        const float *up = bends[y - 1] - 1, *at = bends[y] - 1, *down = bends[y + 1] - 1;
        for (int x = 0; x < width + 2; x++) {
            const float bend = std::max(std::max(up[x], at[x]), std::max(down[x], SMOOTH));
            weights[x] = (std::min(bend, BUSY) - SMOOTH) / (BUSY - SMOOTH);
        }
        for (int x = 0, i = 0; x < width; x++) {
            const float weight = std::max(std::max(weights[x], weights[x + 1]), weights[x + 2]);
            for (int c = 0; c < 3; c++, i++) {
                const float detailed = coded.values[answer[i]] + coded.steps[answer[i]] * sharp[i];
                result[i] = smooth[i] + weight * (detailed - smooth[i]);
            }
        }
        const float low = coded.low, high = coded.high, half = std::is_integral_v<T> ? 0.5f : 0;
        for (int i = 0; i < 3 * width; i++)
            out[i] = T(std::min(std::max(result[i], low), high) + half);
        const T *measured = mosaic.row(y);
        const int blue = (y ^ mosaic.red_row) & 1;
        for (int x = 0; x < width; x++)
            out[3 * x + blue + ((x ^ mosaic.red_column) & 1)] = measured[x];
        answer += 3 * width;
        out += 3 * width;
    }
}

} // namespace picosr::mosaic
