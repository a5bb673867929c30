// What the passes of an adder block share. They work on whole rows, in long loops that the compiler
// vectorises.
#pragma once

#include <algorithm>
#include <vector>

#define PICOSR_NARROW // Channels come in eights.
#include "simd/simd.h"
#include "train/block/block.h"

namespace picosr::adder_block {
namespace {

using Row = std::vector<float>;

// A value for each output, repeated for every pixel of a row.
inline Row repeated(const Image &image, const float *values) {
    Row row(size_t(image.width) * image.outputs);
    for (size_t i = 0; i < row.size(); i += image.outputs)
        std::copy_n(values, image.outputs, &row[i]);
    return row;
}

inline void total_by_output(const Image &image, const Row &row, double *totals) {
    std::fill_n(totals, image.outputs, 0);
    for (size_t i = 0; i < row.size(); i += image.outputs)
        for (int o = 0; o < image.outputs; o++)
            totals[o] += row[i + o];
}

inline ptrdiff_t byte_stride(const Image &image) {
    return ptrdiff_t(image.width + image.size - 1) * image.inputs;
}

// The bytes of row `y`, without the padding.
inline uint8_t *byte_row(const Image &image, int y) {
    return image.bytes + (y + image.size / 2) * byte_stride(image) + image.size / 2 * image.inputs;
}

// The nearest byte. NaN gives zero.
inline int to_byte(float value) { return int(std::min(std::max(0.f, value + 0.5f), 255.f)); }

} // namespace
} // namespace picosr::adder_block
