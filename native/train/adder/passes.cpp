// Both passes of the float adder, for every instruction set.
#include <algorithm>
#include <vector>

#include "simd/simd.h"
#include "train/adder/adder.h"

namespace picosr::adder_float {
namespace {

// The backward pass keeps three vectors for each pixel of a tile, and takes as many as fit in the registers.
constexpr int BACKWARD_VECTORS = FLOATS == 1 ? 4 : REGISTERS / 16;

// A group's weights as [block][tap][summed channel][lane], with the lanes along the pass's own channels.
template <int Lanes> struct Packed {
    struct alignas(sizeof(Floats)) Row {
        float at[Lanes];
    };

    Packed(const Layer &layer, int group, bool by_output) : taps(layer.rows.size * layer.columns.size) {
        const int inputs = layer.inputs / layer.groups, outputs = layer.outputs / layer.groups;
        own = by_output ? outputs : inputs;
        summed = by_output ? inputs : outputs;
        rows.resize(size_t(own + Lanes - 1) / Lanes * taps * summed);
        const float *weight = layer.weights + size_t(group) * outputs * taps * inputs;
        for (int o = 0; o < outputs; o++)
            for (int tap = 0; tap < taps; tap++)
                for (int c = 0; c < inputs; c++) {
                    const size_t lane = by_output ? o : c;
                    rows[(lane / Lanes * taps + tap) * summed + (by_output ? c : o)].at[lane % Lanes] =
                        *weight++;
                }
    }

    const Row *block(int first) const { return &rows[size_t(first / Lanes) * taps * summed]; }

    int taps, own, summed;
    std::vector<Row> rows;
};

// For each tap and each of a tile's pixels, the channels that it reads: another pixel's, or zeros.
template <int Pixels> struct Windows {
    Windows(int taps, int channels) : zeros(channels), at(size_t(taps) * Pixels) {}

    // From an output pixel to the inputs under it or, if `Back`, from an input to the outputs over it.
    template <bool Back> void find(const Layer &layer, const float *data, ptrdiff_t first, ptrdiff_t stop) {
        const Axis &rows = layer.rows, &columns = layer.columns;
        const int height = Back ? rows.in : rows.out, width = Back ? columns.in : columns.out;
        const int other_height = Back ? rows.out : rows.in, other_width = Back ? columns.out : columns.in;
        const auto across = [](const Axis &axis, int position, int tap) {
            if (!Back)
                return position * axis.stride + tap - axis.padding;
            const int start = position + axis.padding - tap;
            return axis.stride == 1 ? start : start % axis.stride ? -1 : start / axis.stride;
        };
        for (int p = 0; p < Pixels; p++) {
            const ptrdiff_t pixel = std::min(first + p, stop - 1), row = pixel / width, image = row / height;
            const float **to = &at[p];
            for (int dy = 0; dy < rows.size; dy++)
                for (int dx = 0; dx < columns.size; dx++, to += Pixels) {
                    const int y = across(rows, int(row % height), dy);
                    const int x = across(columns, int(pixel % width), dx);
                    *to = y < 0 || y >= other_height || x < 0 || x >= other_width
                              ? zeros.data()
                              : data + ((image * other_height + y) * other_width + x) *
                                           (Back ? layer.outputs : layer.inputs);
                }
            totals[p] = total(p);
        }
    }

    float total(int p) const {
        const int channels = int(zeros.size()), whole = channels / FLOATS * FLOATS;
        Floats sums = splat_float(0);
        float sum = 0, lanes[FLOATS];
        for (size_t i = p; i < at.size(); i += Pixels) {
            for (int c = 0; c < whole; c += FLOATS)
                sums = add_floats(sums, load_floats(at[i] + c));
            for (int c = whole; c < channels; c++)
                sum += at[i][c];
        }
        store_floats(lanes, sums);
        for (const float lane : lanes)
            sum += lane;
        return sum;
    }

    std::vector<float> zeros;
    std::vector<const float *> at;
    float totals[Pixels];
};

// sums[pixel][lane] = step(sum, pixel, vector, value, weight), folded over every tap and summed channel.
template <int Pixels, int Lanes, class Step>
inline void fold(const Windows<Pixels> &windows, const Packed<Lanes> &packed, int first,
                 float (&out)[Pixels][Lanes], Step step) {
    constexpr int VECTORS = Lanes / FLOATS;
    Floats sums[Pixels][VECTORS] = {};
    const auto *row = packed.block(first);
    for (int tap = 0; tap < packed.taps; tap++) {
        const float *const *values = &windows.at[size_t(tap) * Pixels];
        for (ptrdiff_t c = 0; c < packed.summed; c++, row++) {
            Floats weights[VECTORS];
            for (int v = 0; v < VECTORS; v++)
                weights[v] = load_floats(row->at + v * FLOATS);
            UNROLL(8)
            for (int p = 0; p < Pixels; p++) {
                const Floats value = splat_float(values[p][c]);
                for (int v = 0; v < VECTORS; v++)
                    sums[p][v] = step(sums[p][v], p, v, value, weights[v]);
            }
        }
    }
    UNROLL(8)
    for (int p = 0; p < Pixels; p++)
        UNROLL(8)
    for (int v = 0; v < VECTORS; v++)
        store_floats(out[p] + v * FLOATS, sums[p][v]);
}

} // namespace

// |x - w| is 2 max(x, w) - x - w, which leaves two operations a term. Doubling by a fused multiplication is
// faster than a bare addition, which would share its execution ports with the maximum.
void VERSION(adder_forward)(const Layer &layer, ptrdiff_t start, ptrdiff_t stop, float *y) {
    constexpr int PIXELS = 5, LANES = 2 * FLOATS;
    for (int group = 0; group < layer.groups; group++) {
        const Packed<LANES> packed(layer, group, true);
        const size_t terms = size_t(packed.taps) * packed.summed;
        std::vector<float> weight_totals(packed.own);
        for (int o = 0; o < packed.own; o++)
            for (size_t i = 0; i < terms; i++)
                weight_totals[o] += layer.weights[(size_t(group) * packed.own + o) * terms + i];
        Windows<PIXELS> windows(packed.taps, packed.summed);
        for (ptrdiff_t pixel = start; pixel < stop; pixel += PIXELS) {
            windows.find<false>(layer, layer.x + group * packed.summed, pixel, stop);
            for (int first = 0; first < packed.own; first += LANES) {
                float sums[PIXELS][LANES];
                fold(windows, packed, first, sums, [](Floats sum, int, int, Floats x, Floats w) {
                    return add_product(sum, max_floats(x, w), splat_float(2));
                });
                const int lanes = std::min(LANES, packed.own - first);
                for (int p = 0; p < PIXELS && pixel + p < stop; p++) {
                    float *to = y + (pixel + p) * layer.outputs + group * packed.own + first;
                    const float total = windows.totals[p];
                    for (int o = 0; o < lanes; o++)
                        to[o] = total + weight_totals[first + o] - sums[p][o];
                }
            }
        }
    }
}

// w - x clipped to -1..1 is w clipped to x - 1..x + 1, less x, which leaves three operations a term.
void VERSION(adder_backward)(const Layer &layer, const float *of_y, ptrdiff_t start, ptrdiff_t stop,
                             float *of_x) {
    constexpr int PIXELS = 4, LANES = BACKWARD_VECTORS * FLOATS;
    for (int group = 0; group < layer.groups; group++) {
        const Packed<LANES> packed(layer, group, false);
        Windows<PIXELS> windows(packed.taps, packed.summed);
        for (ptrdiff_t pixel = start; pixel < stop; pixel += PIXELS) {
            windows.find<true>(layer, of_y + group * packed.summed, pixel, stop);
            const int pixels = int(std::min<ptrdiff_t>(PIXELS, stop - pixel));
            for (int first = 0; first < packed.own; first += LANES) {
                const int lanes = std::min(LANES, packed.own - first);
                const auto at = [&](int p) {
                    return (pixel + p) * layer.inputs + group * packed.own + first;
                };
                float x[PIXELS][LANES] = {}, sums[PIXELS][LANES];
                for (int p = 0; p < pixels; p++)
                    std::copy_n(layer.x + at(p), lanes, x[p]);
                Floats low[PIXELS][BACKWARD_VECTORS], high[PIXELS][BACKWARD_VECTORS];
                for (int p = 0; p < PIXELS; p++)
                    for (int v = 0; v < BACKWARD_VECTORS; v++) {
                        low[p][v] = add_floats(load_floats(x[p] + v * FLOATS), splat_float(-1));
                        high[p][v] = add_floats(load_floats(x[p] + v * FLOATS), splat_float(1));
                    }
                fold(windows, packed, first, sums, [&](Floats sum, int p, int v, Floats g, Floats w) {
                    return add_product(sum, g, min_floats(max_floats(w, low[p][v]), high[p][v]));
                });
                for (int p = 0; p < pixels; p++) {
                    float *to = of_x + at(p);
                    const float total = windows.totals[p];
                    for (int c = 0; c < lanes; c++)
                        to[c] = sums[p][c] - x[p][c] * total;
                }
            }
        }
    }
}

} // namespace picosr::adder_float
