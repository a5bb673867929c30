// The layers' backward pass in bytes, for AVX-512 with VNNI.
//
// Gradients and slopes are rounded to 8 bits for the products; that noise is far below a batch's own. The
// gradient along the residual path stays in float.
#pragma once

#include "net_train/backward.h"
#include "x86.h"

namespace picosr::net_train {
namespace {

inline __m512 larger_magnitude(__m512 a, __m512 b) { return _mm512_range_ps(a, b, 0b1011); }

// Four vectors of floats as bytes, each position's four side by side.
inline __m512i to_bytes(const float *first, int stride, float factor) {
    __m512i a[4];
    for (int i = 0; i < 4; i++)
        a[i] = _mm512_cvtps_epi32(_mm512_loadu_ps(first + i * stride) * factor);
    return _mm512_shuffle_epi8(
        _mm512_packs_epi16(_mm512_packs_epi32(a[0], a[1]), _mm512_packs_epi32(a[2], a[3])),
        _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400));
}

inline float magnitude(const float *values, int count, int stride) {
    __m512 most[4] = {_mm512_set1_ps(1e-30f)};
    for (int i = 0; i < count; i += 4)
        for (int j = 0; j < 4; j++)
            most[j] = larger_magnitude(most[j], _mm512_loadu_ps(values + (i + j) * stride));
    return _mm512_reduce_max_ps(
        _mm512_max_ps(_mm512_max_ps(most[0], most[1]), _mm512_max_ps(most[2], most[3])));
}

// From 8 groups of 16 pixels to 16 pixels of 8 groups, by three perfect shuffles.
inline void transpose(const __m512i *groups, __m512i *pixels) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    const auto shuffle = [&](const __m512i *from, __m512i *to) {
        for (int i = 0; i < 4; i++) {
            to[2 * i] = _mm512_permutex2var_epi32(from[i], low, from[i + 4]);
            to[2 * i + 1] = _mm512_permutex2var_epi32(from[i], high, from[i + 4]);
        }
    };
    __m512i once[8], twice[8];
    shuffle(groups, once);
    shuffle(once, twice);
    shuffle(twice, pixels);
}

template <int C> class ByteLayers {
  public:
    ByteLayers(const picosr_net &net, const float *by_level)
        : last_layer(net.layers - 1), slopes(net.layers * C), sums(net.layers * C) {
        for (Slopes &table : slopes) {
            table.unit = magnitude(by_level, C, PICOSR_NET_LEVELS) / 127;
            for (int k = 0; k < GROUPS; k++, by_level += 4 * PICOSR_NET_LEVELS)
                table.groups[k] =
                    to_bytes(by_level, PICOSR_NET_LEVELS, 1 / table.unit) ^ _mm512_set1_epi8(-128);
        }
    }

    void backward(int layer, const int8_t *state, Plane *gradient) {
        if (layer == last_layer)
            largest = magnitude(gradient[0].at, C * sizeof(Plane) / 64, 16);
        const float unit = largest / 127;
        state_backward(&slopes[layer * C], state, gradient, unit);
        for (int block = 0; block < BLOCKS; block++)
            for (int c = 0; c < C; c += TOGETHER)
                tables_backward(&sums[layer * C + c], c, block, unit / 2, layer ? state - C * STRIDE : state);
    }

    void add_table_gradient(float *out) const {
        for (const Sums &table : sums)
            for (int o = 0; o < C; o++)
                for (int level = 0; level < PICOSR_NET_LEVELS; level++)
                    *out++ += table.at[o / 32][level][o % 32];
    }

  private:
    // Outputs go in groups of 4 and blocks of 32. Several channels' rows take turns, to hide latency.
    static constexpr int GROUPS = C / 4, BLOCKS = (C + 31) / 32, TOGETHER = 8;

    // For one input channel. A group has, for each level, the slopes to four outputs, 128 too high.
    struct Slopes {
        __m512i groups[GROUPS];
        float unit;
    };
    struct alignas(64) Sums {
        float at[BLOCKS][PICOSR_NET_LEVELS][32];
    };

    // Also fills `eights` and `rounded`, and finds `largest` for the next layer down.
    void state_backward(const Slopes *tables, const int8_t *state, Plane *gradient, float unit) {
        __m512 most = _mm512_set1_ps(1e-30f);
        for (int p = 0; p < PIXELS; p += 16) {
            if (p % 64 == 0)
                find_levels(state, p);
            __m512i result[8 * BLOCKS] = {}, excess = _mm512_setzero_si512();
            for (int k = 0; k < GROUPS; k++) {
                result[k] = to_bytes(gradient[4 * k].at + p, sizeof(Plane) / sizeof(float), 1 / unit);
                excess = _mm512_dpbusd_epi32(excess, _mm512_set1_epi8(-128), result[k]);
            }
            for (int block = 0; block < BLOCKS; block++)
                transpose(result + 8 * block, (__m512i *)&rounded[block][p]);
            excess = _mm512_sub_epi32(_mm512_setzero_si512(), excess);
#pragma GCC unroll 4
            for (int c = 0; c < C; c++) {
                const __m512i level = _mm512_cvtepu8_epi32(levels[c][p / 16 % 4]);
                __m512i through = excess;
                for (int k = 0; k < GROUPS; k++)
                    through = _mm512_dpbusd_epi32(
                        through, _mm512_permutexvar_epi32(level, tables[c].groups[k]), result[k]);
                const __m512 sum = _mm512_maskz_fmadd_ps(alive[c][p / 16 % 4], _mm512_cvtepi32_ps(through),
                                                         _mm512_set1_ps(unit * tables[c].unit),
                                                         _mm512_load_ps(gradient[c].at + p));
                most = larger_magnitude(most, sum);
                _mm512_store_ps(gradient[c].at + p, sum);
            }
        }
        largest = _mm512_reduce_max_ps(most);
    }

    void find_levels(const int8_t *state, int p) {
        for (int c = 0; c < C; c++) {
            const __m512i values = _mm512_loadu_si512(state + c * STRIDE + p);
            const __m512i raised =
                _mm512_max_epi8(_mm512_adds_epi8(values, _mm512_set1_epi8(68)), _mm512_setzero_si512()) &
                _mm512_set1_epi8(15 * 8);
            _mm512_store_si512(&eights[c][p], raised);
            _mm512_store_si512(levels[c], _mm512_srli_epi16(raised, 3));
            const __mmask64 mask = _mm512_cmplt_epu8_mask(_mm512_abs_epi8(values), _mm512_set1_epi8(127));
            std::memcpy(alive[c], &mask, sizeof mask);
        }
    }

    // Adds each pixel's gradient to the row of its level, for the channels from `first` on. A row saturates
    // only if the patch's mean gradient is a quarter of its largest. Meanwhile it fetches the `next` layer's
    // state, which the forward pass left in main memory.
    void tables_backward(Sums *tables, int first, int block, float unit, const int8_t *next) {
        __m512i rows[TOGETHER][PICOSR_NET_LEVELS] = {};
        for (int p = 0; p < PIXELS; p += 8) {
            _mm_prefetch(next + first * STRIDE + p * TOGETHER, _MM_HINT_T1);
            // Eight at once: where loads may not pass stores, a load for each row would triple the time.
            uint64_t level[TOGETHER];
            for (int u = 0; u < TOGETHER; u++)
                std::memcpy(&level[u], &eights[first + u][p], 8);
#pragma GCC unroll 1
            for (int i = 0; i < 8; i++) {
                const __m512i result = _mm512_cvtepi8_epi16(rounded[block][p + i]);
                for (int u = 0; u < TOGETHER; level[u++] >>= 8) {
                    asm("" : "+r"(level[u])); // keeps the compiler from moving them into a vector
                    __m512i *row = (__m512i *)((uint64_t *)rows + uint8_t(level[u])) + u * PICOSR_NET_LEVELS;
                    *row = _mm512_adds_epi16(result, *row);
                }
            }
        }
        for (int u = 0; u < TOGETHER; u++)
            for (int half = 0; half < 2 * PICOSR_NET_LEVELS; half++) {
                float *to = tables[u].at[block][half / 2] + half % 2 * 16;
                const __m512i sum = _mm512_cvtepi16_epi32(((const __m256i *)rows[u])[half]);
                _mm512_store_ps(to, _mm512_load_ps(to) + _mm512_cvtepi32_ps(sum) * unit);
            }
    }

    alignas(64) uint8_t eights[C][STRIDE]; // levels times 8, which an address can scale to a row
    alignas(64) __m256i rounded[BLOCKS][PIXELS];
    alignas(64) __m128i levels[C][4];
    __mmask16 alive[C][4];
    int last_layer;
    float largest = 0;
    std::vector<Slopes> slopes;
    std::vector<Sums> sums;
};

} // namespace
} // namespace picosr::net_train
