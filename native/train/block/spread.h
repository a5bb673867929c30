// The adder's input gradient in bytes: the sum of the outputs' gradients, each times W - X clipped to -1..1.
#pragma once

#include <cmath>

#include "train/block/rows.h"
#include "train/total.h"

namespace picosr::adder_block {
namespace {

// The gradient of an image's sums, padded with zeros, and rounded to bytes with a unit for each pixel.
struct RoundedGradient {
    explicit RoundedGradient(const Image &image)
        : image(image), stride(image.width + image.size - 1), units(stride * (image.height + image.size - 1)),
          totals(units.size()), whole(size_t(image.width) * image.outputs),
          bytes(units.size() * image.outputs) {}

    // A pixel's bytes are scaled to a Euclidean norm of `radius`. Then none passes 127, and a word can hold
    // the products of half of them with numbers up to 2 * UNIT.
    void set_row(int y, const float *values) {
        const int outputs = image.outputs, n = image.width * outputs;
        const float half = float(outputs / 2);
        const float radius = std::min(127.f, (32767 / (2 * UNIT) - half / 2) / std::sqrt(half));
        const ptrdiff_t first = (y + image.size / 2) * stride + image.size / 2;
        for (int x = 0; x < image.width; x++) {
            Floats squares = splat_float(1e-37f);
            for (int i = x * outputs; i < (x + 1) * outputs; i += FLOATS)
                squares = add_product(squares, load_floats(values + i), load_floats(values + i));
            units[first + x] = std::sqrt(total_of(squares)) / radius;
        }
        const Floats large = splat_float(3 << 22); // A float of this size has no room for a fraction.
        for (int x = 0; x < image.width; x++) {
            const Floats inverse = splat_float(1 / units[first + x]);
            Floats sum = splat_float(0);
            for (int i = x * outputs; i < (x + 1) * outputs; i += FLOATS) {
                const Floats rounded =
                    subtract_floats(add_product(large, load_floats(values + i), inverse), large);
                store_floats(&whole[i], rounded);
                sum = add_floats(sum, rounded);
            }
            totals[first + x] = total_of(sum) * units[first + x];
        }
        const float *from = whole.data();
        int8_t *to = &bytes[first * outputs];
        for (int i = 0; i < n; i++)
            to[i] = int8_t(to_byte(from[i] + 128) - 128);
    }

    const Image &image;
    ptrdiff_t stride;
    Row units, totals, whole;
    std::vector<int8_t> bytes;
};

constexpr int PIXELS = MIN_WIDTH;

// `spread_tile` gives the gradient of FLOATS inputs at PIXELS pixels. `x` holds each input's byte four times,
// `weights` points at the first input's, and `at` is the pixel of the gradient under the first tap. A
// difference is kept from 0 to 2 * reach, which is `reach` too high.
#if PICOSR_LEVEL
inline void spread_tile(const RoundedGradient &gradient, const uint32_t *x, const uint8_t *weights, int reach,
                        ptrdiff_t at, Floats *out) {
    const int size = gradient.image.size;
    const ptrdiff_t outputs = gradient.image.outputs;
    const Vector most = splat8(2 * reach);
    Vector inputs[PIXELS];
    for (int p = 0; p < PIXELS; p++)
        inputs[p] = load(x + p * gradient.image.inputs), out[p] = splat_float(0);
    for (int dy = 0; dy < size; dy++, at += gradient.stride - size)
        for (int dx = 0; dx < size; dx++, at++) {
            Vector sums[PIXELS] = {};
            const int8_t *bytes = &gradient.bytes[at * outputs];
            for (const int8_t *end = bytes + outputs; bytes < end; bytes += 8, weights += 64)
                for (int half = 0; half < 2; half++) {
                    const Vector w = load(weights + 32 * half);
                    UNROLL(4)
                    for (int p = 0; p < PIXELS; p++) {
                        int32_t four;
                        memcpy(&four, bytes + 4 * half + p * outputs, 4);
                        const Vector clipped = min_u8(subtract_saturated_u8(w, inputs[p]), most);
                        sums[p] = settled(add16(sums[p], dot8(clipped, splat32(four))));
                    }
                }
            UNROLL(4)
            for (int p = 0; p < PIXELS; p++)
                out[p] = add_product(out[p], to_floats(dot16(sums[p], splat16(1))),
                                     splat_float(gradient.units[at + p]));
        }
}
#else
inline void spread_tile(const RoundedGradient &gradient, const uint32_t *x, const uint8_t *weights, int reach,
                        ptrdiff_t at, Floats *out) {
    const int size = gradient.image.size, outputs = gradient.image.outputs;
    std::fill_n(out, PIXELS, 0.f);
    for (int tap = 0; tap < size * size; tap++, weights += 8 * outputs)
        for (int p = 0; p < PIXELS; p++) {
            const ptrdiff_t pixel = at + tap / size * gradient.stride + tap % size + p;
            const int input = uint8_t(x[p * gradient.image.inputs]);
            int sum = 0;
            for (int o = 0; o < outputs; o++)
                sum += std::clamp(weights[o / 4 * 32 + o % 4] - input, 0, 2 * reach) *
                       gradient.bytes[pixel * outputs + o];
            out[p] += float(sum) * gradient.units[pixel];
        }
}
#endif

// Writes row `y` of the input gradient. `x` is the row's inputs for `spread_tile`.
inline void spread_row(const RoundedGradient &gradient, const uint32_t *x, const uint8_t *weights, int reach,
                       int y, float *of_x) {
    const Image &image = gradient.image;
    const int size = image.size, inputs = image.inputs;
    for (int next = 0; next < image.width; next += PIXELS) {
        const int first = std::min(next, image.width - PIXELS);
        const ptrdiff_t at = y * gradient.stride + first;
        float excess[PIXELS] = {};
        for (int dy = 0; dy < size; dy++)
            for (int dx = 0; dx < size; dx++)
                for (int p = 0; p < PIXELS; p++)
                    excess[p] += gradient.totals[at + dy * gradient.stride + dx + p];
        for (int c = 0; c < inputs; c += FLOATS) {
            Floats sums[PIXELS];
            spread_tile(gradient, x + first * inputs + c,
                        weights + c / 8 * 8 * size * size * image.outputs + c % 8 * 4, reach, at, sums);
            for (int p = 0; p < PIXELS; p++)
                store_floats(of_x + (first + p) * inputs + c,
                             add_product(splat_float(-excess[p]), sums[p], splat_float(1.f / float(reach))));
        }
    }
}

} // namespace
} // namespace picosr::adder_block
