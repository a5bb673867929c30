// The 8-bit adder layer, on vectors that each hold eight taps of a few outputs.
#include <algorithm>

#include "kernels/adder/adder.h"
#include "simd/simd.h"

#if PICOSR_LEVEL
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

// The compiler vectorises the loop over the taps. Four pixels and two outputs share their loads.
void VERSION(picosr_products)(const picosr_adder_row *row, const int16_t *weights, int32_t *sums) {
    constexpr int PIXELS = 4;
    const int run = row->size * row->inputs, taps = (row->size * run + 15) / 16 * 16, outputs = row->outputs;
    alignas(64) int16_t windows[PIXELS * PICOSR_ADDER_MAX_TAPS];
    std::fill_n(windows, PIXELS * taps, int16_t(0));
    for (int x = 0; x < row->width; x += PIXELS) {
        const int pixels = std::min(PIXELS, row->width - x);
        for (int p = 0; p < pixels; p++)
            for (int y = 0; y < row->size; y++)
                std::copy_n(row->pixels + y * row->stride + ptrdiff_t(x + p) * row->inputs, run,
                            windows + p * taps + y * run);
        for (int o = 0; o < outputs; o += 2) {
            const int other = std::min(o + 1, outputs - 1);
            const int16_t *a = weights + ptrdiff_t(o) * taps, *b = weights + ptrdiff_t(other) * taps;
            int32_t first[PIXELS] = {}, second[PIXELS] = {};
            for (int i = 0; i < taps; i++) {
                UNROLL(4)
                for (int p = 0; p < PIXELS; p++) {
                    first[p] += windows[p * taps + i] * a[i];
                    second[p] += windows[p * taps + i] * b[i];
                }
            }
            for (int p = 0; p < pixels; p++) {
                sums[ptrdiff_t(x + p) * outputs + o] = first[p];
                sums[ptrdiff_t(x + p) * outputs + other] = second[p];
            }
        }
    }
}
#endif

// The compiler vectorises these loops. Sums wrap at 32 bits.
void VERSION(picosr_finish)(const picosr_adder_ending *ending, int width, int outputs, int32_t *sums,
                            uint8_t *out) {
    const int32_t *gains = ending->gains;
    const int64_t *biases = ending->biases;
    const uint8_t *table = ending->table;
    const int n = width * outputs;
    for (int32_t *pixel = sums; pixel < sums + n; pixel += outputs)
        for (int o = 0; o < outputs; o++)
            pixel[o] = (int32_t)(((uint64_t)((int64_t)pixel[o] * gains[o]) + (uint64_t)biases[o]) >>
                                 PICOSR_ADDER_FRACTION);
    for (int t = 0; t < ending->terms; t++) {
        const uint8_t *term = ending->term_rows[t];
        const uint32_t gain = (uint32_t)ending->term_gains[t];
        for (int i = 0; i < n; i++)
            sums[i] = (int32_t)((uint32_t)sums[i] + term[i] * gain);
    }
    for (int i = 0; i < n; i++) {
        const int32_t index = (sums[i] < 0 ? 0 : sums[i]) >> PICOSR_ADDER_FRACTION;
        sums[i] = index < PICOSR_ADDER_TABLE ? index : PICOSR_ADDER_TABLE - 1;
    }
    for (int i = 0; i < n; i++)
        out[i] = table[sums[i]];
}
