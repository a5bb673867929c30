// The 8-bit adder layer, on vectors that each hold eight taps of a few outputs.
#include "kernels/adder/adder.h"
#include "simd/simd.h"

namespace {

constexpr int OUTPUTS = V / 8, TILE_PIXELS = V == 64 ? 8 : 5;

// Compares `Pixels` windows from `x` on with `Vectors` of outputs from `first` on. The sums stay in
// registers.
template <int Pixels, int Vectors>
inline void tile(const picosr_adder_row &row, const uint8_t *weights, int x, int first, int32_t *out) {
    const ptrdiff_t inputs = row.inputs, run = row.size * inputs, taps = row.size * run;
    const uint8_t *weight = weights + first * taps;
    Vector sums[Pixels][Vectors] = {};
    for (int y = 0; y < row.size; y++) {
        const uint8_t *pixel = row.pixels + y * row.stride + x * inputs;
        for (const uint8_t *end = pixel + run; pixel < end; pixel += 8, weight += 64) {
            Vector w[Vectors];
            for (int v = 0; v < Vectors; v++)
                w[v] = load(weight + v * OUTPUTS / 8 * 8 * taps + v * OUTPUTS % 8 * 8);
            for (int p = 0; p < Pixels; p++) {
                const Vector eight = load_repeated64(pixel + p * inputs);
                for (int v = 0; v < Vectors; v++)
                    sums[p][v] = add_distances(sums[p][v], eight, w[v]);
            }
        }
    }
    UNROLL(8)
    for (int p = 0; p < Pixels; p++)
        UNROLL(8)
    for (int v = 0; v < Vectors; v++)
        store_distances(out + ptrdiff_t(x + p) * row.outputs + first + v * OUTPUTS, sums[p][v]);
}

template <int Pixels> void column(const picosr_adder_row &row, const uint8_t *weights, int x, int32_t *sums) {
    constexpr int BLOCK = 8 / OUTPUTS, WIDE = BLOCK < 2 ? 2 : BLOCK;
    int first = 0;
    for (; first + WIDE * OUTPUTS <= row.outputs; first += WIDE * OUTPUTS)
        tile<Pixels, WIDE>(row, weights, x, first, sums);
    if (BLOCK < WIDE && first < row.outputs)
        tile<Pixels, BLOCK>(row, weights, x, first, sums);
}

} // namespace

void VERSION(picosr_distances)(const picosr_adder_row *row, const uint8_t *weights, int32_t *sums) {
    int x = 0;
    for (; x + TILE_PIXELS <= row->width; x += TILE_PIXELS)
        column<TILE_PIXELS>(*row, weights, x, sums);
    for (; x < row->width; x++)
        column<1>(*row, weights, x, sums);
}

void VERSION(picosr_finish)(const picosr_adder_ending *ending, int width, int outputs, int32_t *sums,
                            uint8_t *out) {
    picosr_adder_finish(ending, width, outputs, sums, out);
}
