// The layers' backward pass in whole numbers, on vectors.
//
// Slopes and gradients are rounded for the products; that noise is far below a batch's own. The gradient
// along the residual path stays in float. `Products` makes the products in the widths that suit the
// instruction set.
#pragma once

#include <algorithm>

#include "train/net/backward.h"

namespace picosr::net_train {
namespace {

inline Floats larger_magnitude(Floats most, Floats values) {
    return max_floats(most, as_floats(and_bits(as_bits(values), splat32(INT32_MAX))));
}

inline float largest_of(Floats values) {
    float lanes[FLOATS];
    store_floats(lanes, max_floats(values, splat_float(1e-30f)));
    return *std::max_element(lanes, lanes + FLOATS);
}

inline float magnitude(const float *values, size_t count) {
    Floats most[2] = {};
    for (size_t i = 0; i < count; i += 2 * FLOATS)
        for (int j = 0; j < 2; j++)
            most[j] = larger_magnitude(most[j], load_floats(values + i + j * FLOATS));
    return largest_of(max_floats(most[0], most[1]));
}

inline Vector rounded(const float *values, float factor) {
    return round_floats(multiply_floats(load_floats(values), splat_float(factor)));
}

// Gives words as two vectors of floats, in order and 65536 times too large.
inline void words_to_floats(Vector words, Floats *floats) {
    const Wide raised = in_order(zip16(zeros(), words));
    floats[0] = to_floats(raised.low), floats[1] = to_floats(raised.high);
}

// Gives each state's level times 8, which an address can scale to a row.
inline Vector eights_of(Vector states) {
    return and_bits(max8(add_saturated8(states, splat8(68)), zeros()), splat8(15 * 8));
}

using Eights = uint8_t[PICOSR_NET_MAX_CHANNELS][STRIDE];

// `Products::ROW` vectors hold a word for each channel.
template <class Products> class RoundedLayers {
  public:
    RoundedLayers(const picosr_net &net, const float *by_level)
        : channels(net.channels), last_layer(net.layers - 1), slopes(net.layers * channels),
          sums(slopes.size()) {
        for (auto &table : slopes) {
            table.unit = magnitude(by_level, channels * PICOSR_NET_LEVELS) / 127;
            table.fill(by_level, channels);
            by_level += channels * PICOSR_NET_LEVELS;
        }
    }

    void backward(int layer, const int8_t *state, Plane *gradient) {
        if (layer == last_layer)
            largest = magnitude(gradient[0].at, channels * sizeof(Plane) / sizeof(float));
        const float unit = largest / 127;
        largest =
            largest_of(products.backward(&slopes[layer * channels], channels, state, gradient, unit, eights));
        for (int c = 0; c < channels; c += TOGETHER)
            tables_backward(&sums[layer * channels + c], c, unit / 2,
                            layer ? state - channels * STRIDE : state);
    }

    void add_table_gradient(float *out) const {
        for (const Sums &table : sums)
            for (int o = 0; o < channels; o++)
                for (int level = 0; level < PICOSR_NET_LEVELS; level++)
                    *out++ += table.at[level][o];
    }

  private:
    // Several channels' sums take turns, to hide latency.
    static constexpr int ROW = Products::ROW, TOGETHER = 8;
    struct alignas(V) Sums {
        float at[PICOSR_NET_LEVELS][ROW * V / 2];
    };

    // Adds each pixel's gradient to the row of its level, for the channels from `first` on. A row saturates
    // only if the patch's mean gradient is a quarter of its largest. Meanwhile it fetches the `next` layer's
    // state, which the forward pass left in main memory.
    void tables_backward(Sums *tables, int first, float unit, [[maybe_unused]] const int8_t *next) {
        Vector rows[TOGETHER][ROW][PICOSR_NET_LEVELS] = {};
        for (int p = 0; p < PIXELS; p += 8) {
#ifdef __GNUC__
            __builtin_prefetch(next + first * STRIDE + p * TOGETHER, 0, 2);
#endif
            // Eight levels are read at once. Where loads may not pass stores, a load for each would triple
            // the time.
            uint64_t level[TOGETHER];
            for (int u = 0; u < TOGETHER; u++)
                std::memcpy(&level[u], &eights[first + u][p], 8);
            UNROLL(1)
            for (int i = 0; i < 8; i++) {
                Vector pixel[ROW];
                for (int v = 0; v < ROW; v++)
                    pixel[v] = products.gradient_of(p + i, v);
                UNROLL(8)
                for (int u = 0; u < TOGETHER; u++) {
#ifdef __GNUC__
                    asm("" : "+r"(level[u])); // This keeps the compiler from moving them into a vector.
#endif
                    Vector *row = (Vector *)((char *)rows + size_t(uint8_t(level[u])) * (V / 8)) +
                                  u * ROW * PICOSR_NET_LEVELS;
                    for (int v = 0; v < ROW; v++, row += PICOSR_NET_LEVELS)
                        *row = add_saturated16(pixel[v], *row);
                    level[u] >>= 8;
                }
            }
        }
        for (int u = 0; u < TOGETHER; u++)
            for (int level = 0; level < PICOSR_NET_LEVELS; level++)
                for (int v = 0; v < ROW; v++) {
                    Floats halves[2];
                    words_to_floats(rows[u][v][level], halves);
                    for (int h = 0; h < 2; h++) {
                        float *to = tables[u].at[level] + (2 * v + h) * FLOATS;
                        store_floats(to, add_product(load_floats(to), halves[h], splat_float(unit / 65536)));
                    }
                }
    }

    alignas(V) Eights eights;
    Products products;
    int channels, last_layer;
    float largest = 0;
    std::vector<typename Products::Slopes> slopes;
    std::vector<Sums> sums;
};

} // namespace
} // namespace picosr::net_train
