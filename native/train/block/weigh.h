// The adder's weight gradient in 16-bit words: the sum of the outputs' gradients, each times X.
//
// It takes two rows at a time. Each value lies beside the one below it, so one instruction multiplies and
// adds both.
#pragma once

#include <cmath>

#include "train/block/power.h"
#include "train/block/rows.h"

namespace picosr::adder_block {
namespace {

constexpr int TAPS_TOGETHER = 4;

inline uint32_t two_words(int32_t upper, int32_t lower) { return uint16_t(upper) | uint32_t(lower) << 16; }

// Adds TAPS_TOGETHER taps of `Vectors` * FLOATS outputs to `out`.
template <int Vectors>
inline void weigh_tile(const Image &image, const uint32_t *x, const uint32_t *gradient, float unit,
                       float *out) {
    const ptrdiff_t inputs = image.inputs, outputs = image.outputs;
#if PICOSR_LEVEL
    Vector sums[TAPS_TOGETHER][Vectors] = {};
    for (const uint32_t *end = x + image.width * inputs; x < end; x += inputs, gradient += outputs) {
        Vector g[Vectors];
        for (int v = 0; v < Vectors; v++)
            g[v] = load(gradient + v * FLOATS);
        UNROLL(4)
        for (int t = 0; t < TAPS_TOGETHER; t++)
            for (int v = 0; v < Vectors; v++)
                sums[t][v] = settled(add32(sums[t][v], dot16(splat32(int32_t(x[t])), g[v])));
    }
#else
    int32_t sums[TAPS_TOGETHER][Vectors] = {};
    const auto to_floats = [](int32_t sum) { return float(sum); };
    for (int p = 0; p < image.width; p++, x += inputs, gradient += outputs)
        for (int t = 0; t < TAPS_TOGETHER; t++)
            for (int v = 0; v < Vectors; v++)
                sums[t][v] +=
                    int16_t(x[t]) * int16_t(gradient[v]) + int16_t(x[t] >> 16) * int16_t(gradient[v] >> 16);
#endif
    UNROLL(4)
    for (int t = 0; t < TAPS_TOGETHER; t++)
        UNROLL(2)
    for (int v = 0; v < Vectors; v++) {
        float *to = out + t * outputs + v * FLOATS;
        store_floats(to, add_product(load_floats(to), to_floats(sums[t][v]), splat_float(unit)));
    }
}

class WeightGradient {
  public:
    WeightGradient(const Image &image, float *out)
        : image(image), out(out), x(byte_stride(image)), gradient(size_t(image.width) * image.outputs) {
        std::fill_n(out, size_t(image.size) * image.size * image.inputs * image.outputs, 0.f);
    }

    // `rows` is the gradient of the sums in rows `y` and `y + 1`. A row past the image must be zeros.
    void add_rows(int y, const float *rows) {
        const float unit = round_gradient(rows) * image.step;
        const int run = image.size * image.inputs, outputs = image.outputs;
        for (int dy = 0; dy < image.size; dy++) {
            pair_inputs(y + dy, y + 1 < image.height);
            for (int tap = 0; tap < run; tap += TAPS_TOGETHER) {
                float *to = out + ptrdiff_t(dy * run + tap) * outputs;
                int o = 0;
                for (; o + 2 * FLOATS <= outputs; o += 2 * FLOATS)
                    weigh_tile<2>(image, &x[tap], &gradient[o], unit, to + o);
                if (o < outputs)
                    weigh_tile<1>(image, &x[tap], &gradient[o], unit, to + o);
            }
        }
    }

  private:
    // Returns the words' unit, which is large enough that no sum over the two rows passes 32 bits.
    float round_gradient(const float *rows) {
        const int n = int(gradient.size());
        int32_t largest = same_bits<int32_t>(1e-30f); // The bits of positive floats are in the floats' order.
        for (int i = 0; i < 2 * n; i++)
            largest = std::max(largest, same_bits<int32_t>(rows[i]) & INT32_MAX);
        const float most = float(std::min(32000, 4000000 / image.width)),
                    inverse = most / same_bits<float>(largest);
        const auto word = [=](float value) {
            return int32_t(std::max(0.f, value * inverse + 32768.5f)) - 32768;
        };
        uint32_t *to = gradient.data();
        for (int i = 0; i < n; i++)
            to[i] = two_words(word(rows[i]), word(rows[n + i]));
        return 1 / inverse;
    }

    void pair_inputs(int row, bool has_lower) {
        const int n = int(x.size()), zero = to_byte(image.zero);
        const uint8_t *upper = image.bytes + ptrdiff_t(row) * n, *lower = upper + has_lower * n;
        uint32_t *to = x.data();
        for (int i = 0; i < n; i++)
            to[i] = two_words(upper[i] - zero, lower[i] - zero);
    }

    const Image &image;
    float *out;
    std::vector<uint32_t> x, gradient;
};

} // namespace
} // namespace picosr::adder_block
