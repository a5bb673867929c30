// The 8-bit adder layer, written once. The file that includes this first defines, for its instruction set:
// Bytes, eight taps of a few outputs; Sums, those outputs' totals; and the small functions on them.
#pragma once

#include "adder/adder.h"

namespace picosr::adder {
namespace {

constexpr int OUTPUTS = sizeof(Bytes) / 8; // in a vector

// `Pixels` windows from `x` on, against `Vectors` of outputs from `first` on. The sums stay in registers.
template <int Pixels, int Vectors>
inline void tile(const picosr_adder_row &row, const uint8_t *weights, int x, int first, int32_t *out) {
    const ptrdiff_t inputs = row.inputs, run = row.size * inputs, taps = row.size * run;
    const uint8_t *weight = weights + first * taps;
    Sums sums[Pixels][Vectors] = {};
    for (int y = 0; y < row.size; y++) {
        const uint8_t *pixel = row.pixels + y * row.stride + x * inputs;
        for (const uint8_t *end = pixel + run; pixel < end; pixel += 8, weight += 64) {
            Bytes w[Vectors];
            for (int v = 0; v < Vectors; v++)
                w[v] = load(weight + v * OUTPUTS / 8 * 8 * taps + v * OUTPUTS % 8 * 8);
            for (int p = 0; p < Pixels; p++) {
                const Bytes eight = repeat_eight(pixel + p * inputs);
                for (int v = 0; v < Vectors; v++)
                    sums[p][v] = add_distances(sums[p][v], eight, w[v]);
            }
        }
    }
#pragma GCC unroll 8
    for (int p = 0; p < Pixels; p++)
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; v++)
            store_sums(out + ptrdiff_t(x + p) * row.outputs + first + v * OUTPUTS, sums[p][v]);
}

template <int Pixels> void column(const picosr_adder_row &row, const uint8_t *weights, int x, int32_t *sums) {
    constexpr int BLOCK = 8 / OUTPUTS, WIDE = BLOCK < 2 ? 2 : BLOCK;
    int first = 0;
    for (; first + WIDE * OUTPUTS <= row.outputs; first += WIDE * OUTPUTS)
        tile<Pixels, WIDE>(row, weights, x, first, sums);
    if (BLOCK < WIDE && first < row.outputs)
        tile<Pixels, BLOCK>(row, weights, x, first, sums);
}

void distances(const picosr_adder_row *row, const uint8_t *weights, int32_t *sums) {
    int x = 0;
    for (; x + TILE_PIXELS <= row->width; x += TILE_PIXELS)
        column<TILE_PIXELS>(*row, weights, x, sums);
    for (; x < row->width; x++)
        column<1>(*row, weights, x, sums);
}

constexpr picosr_adder_kernels KERNELS{distances, picosr_adder_finish};

} // namespace
} // namespace picosr::adder
