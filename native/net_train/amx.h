// The layers' backward pass on Intel's matrix tiles.
//
// Gradients and slopes are rounded to 8 bits for the products; that noise is far below a batch's own. The
// gradient along the residual path stays in float.
#pragma once

#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "net_train/backward.h"

#pragma GCC push_options
#pragma GCC target("amx-tile,amx-int8,avx512vnni")
// GCC 12 mistakes the undefined vectors inside its own intrinsics for ours.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"

namespace picosr::net_train {
namespace {

// Linux lends the tile registers only to a process that asks, and refuses on a CPU without them.
inline bool has_tiles() {
    constexpr int REQUEST_PERMISSION = 0x1023, TILE_DATA = 18;
    static const bool granted = syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
    return granted;
}

// The compiler does not know that tile instructions touch memory.
inline void fence() { asm volatile("" ::: "memory"); }

inline __m512 larger_magnitude(__m512 a, __m512 b) { return _mm512_range_ps(a, b, 0b1011); }

// Four vectors of floats as bytes: each lane has four values of the first, then of the second, and so on.
inline __m512i to_bytes(const float *first, int stride, float factor) {
    __m512i a[4];
    for (int i = 0; i < 4; i++)
        a[i] = _mm512_cvtps_epi32(_mm512_loadu_ps(first + i * stride) * factor);
    return _mm512_packs_epi16(_mm512_packs_epi32(a[0], a[1]), _mm512_packs_epi32(a[2], a[3]));
}

// From that order to each position's four bytes side by side.
inline __m512i by_position(__m512i bytes) {
    return _mm512_shuffle_epi8(bytes, _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400));
}

inline float magnitude(const float *values, int count, int stride) {
    __m512 most[4] = {_mm512_set1_ps(1e-30f)};
    for (int i = 0; i < count; i += 4)
        for (int j = 0; j < 4; j++)
            most[j] = larger_magnitude(most[j], _mm512_loadu_ps(values + (i + j) * stride));
    return _mm512_reduce_max_ps(
        _mm512_max_ps(_mm512_max_ps(most[0], most[1]), _mm512_max_ps(most[2], most[3])));
}

template <int C> class TileLayers {
  public:
    TileLayers(const picosr_net &net, const float *by_level)
        : last_layer(net.layers - 1), slopes(net.layers * C), sums(net.layers * C) {
        for (Slopes &table : slopes) {
            table.unit = magnitude(by_level, C, PICOSR_NET_LEVELS) / 127;
            for (int k = 0; k < GROUPS; k++, by_level += 4 * PICOSR_NET_LEVELS)
                table.groups[k] = by_position(to_bytes(by_level, PICOSR_NET_LEVELS, 1 / table.unit)) ^
                                  _mm512_set1_epi8(-128);
        }
        struct alignas(64) {
            uint8_t palette = 1, reserved[15] = {};
            uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
            uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
        } shapes;
        asm volatile("" ::"r"(&shapes) : "memory");
        _tile_loadconfig(&shapes);
    }
    ~TileLayers() { _tile_release(); }

    void backward(int layer, const int8_t *state, Plane *gradient) {
        if (layer == last_layer)
            largest = magnitude(gradient[0].at, C * sizeof(Plane) / 64, 16);
        const float unit = largest / 127;
        largest = 1e-30f;
        for (int first = 0; first < PIXELS; first += PART) {
            state_backward(&slopes[layer * C], state + first, gradient, first, unit);
            tables_backward(&sums[layer * C], unit / 2, layer ? state - C * STRIDE + first : state);
        }
    }

    void add_table_gradient(float *out) const {
        for (const Sums &table : sums)
            for (int o = 0; o < C; o++, out += PICOSR_NET_LEVELS)
                _mm512_storeu_ps(out, _mm512_loadu_ps(out) + table.outputs[o]);
    }

  private:
    static constexpr int GROUPS = C / 4, BLOCKS = (C + 15) / 16, TOGETHER = BLOCKS > 2 ? 1 : 2;
    // A patch goes in parts, so that `rounded` stays in the first-level cache.
    static constexpr int PART = PIXELS / 2, CHUNKS = PART / 64;

    // For one input channel. A group has, for each level, the slopes to four outputs, 128 too high.
    struct Slopes {
        __m512i groups[GROUPS];
        float unit;
    };
    struct Sums {
        __m512 outputs[C];
    };

    // Also fills `levels` and `rounded`, and finds `largest` for the next layer down.
    void state_backward(const Slopes *tables, const int8_t *state, Plane *gradient, int first, float unit) {
        __m512 most = _mm512_set1_ps(largest);
        for (int p = 0; p < PART; p += 16) {
            if (p % 64 == 0)
                find_levels(state, p);
            __m512i result[GROUPS], excess = _mm512_setzero_si512();
            for (int k = 0; k < GROUPS; k++) {
                const __m512i bytes =
                    to_bytes(gradient[4 * k].at + first + p, sizeof(Plane) / sizeof(float), 1 / unit);
                keep_rounded(bytes, 4 * k, p);
                result[k] = by_position(bytes);
                excess = _mm512_dpbusd_epi32(excess, _mm512_set1_epi8(-128), result[k]);
            }
            excess = _mm512_sub_epi32(_mm512_setzero_si512(), excess);
#pragma GCC unroll 4
            for (int c = 0; c < C; c++) {
                const __m512i level = _mm512_cvtepu8_epi32(_mm_load_si128((const __m128i *)&levels[c][p]));
                __m512i through = excess;
                for (int k = 0; k < GROUPS; k++)
                    through = _mm512_dpbusd_epi32(
                        through, _mm512_permutexvar_epi32(level, tables[c].groups[k]), result[k]);
                const __m512 sum = _mm512_maskz_fmadd_ps(alive[c][p / 16 % 4], _mm512_cvtepi32_ps(through),
                                                         _mm512_set1_ps(unit * tables[c].unit),
                                                         _mm512_load_ps(gradient[c].at + first + p));
                most = larger_magnitude(most, sum);
                _mm512_store_ps(gradient[c].at + first + p, sum);
            }
        }
        largest = _mm512_reduce_max_ps(most);
    }

    void find_levels(const int8_t *state, int p) {
        for (int c = 0; c < C; c++) {
            const __m512i values = _mm512_loadu_si512(state + c * STRIDE + p);
            const __m512i raised =
                _mm512_max_epi8(_mm512_adds_epi8(values, _mm512_set1_epi8(68)), _mm512_setzero_si512());
            _mm512_store_si512(&levels[c][p], _mm512_srli_epi16(raised, 3) & _mm512_set1_epi8(15));
            const __mmask64 mask = _mm512_cmplt_epu8_mask(_mm512_abs_epi8(values), _mm512_set1_epi8(127));
            std::memcpy(alive[c], &mask, sizeof mask);
        }
    }

    void keep_rounded(__m512i bytes, int first, int p) {
        const __m512i rows = _mm512_permutexvar_epi32(
            _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), bytes);
        __m128i *to = (__m128i *)&rounded[p / 64][first][p % 64];
        to[0] = _mm512_castsi512_si128(rows);
        to[4] = _mm512_extracti32x4_epi32(rows, 1);
        to[8] = _mm512_extracti32x4_epi32(rows, 2);
        to[12] = _mm512_extracti32x4_epi32(rows, 3);
    }

    // Step `i` is one chunk of TOGETHER channels. A tile's row has, for each level, whether four pixels are
    // at it.
    void mark_levels(int i) {
        const __m512i each =
            _mm512_mullo_epi32(_mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
                               _mm512_set1_epi32(0x01010101));
        for (int u = 0; u < TOGETHER && i < C / TOGETHER * CHUNKS; u++)
            for (int row = 0; row < 16; row++) {
                int32_t four;
                std::memcpy(&four, &levels[i / CHUNKS * TOGETHER + u][i % CHUNKS * 64 + 4 * row], 4);
                marks[i % 4][u][row] = _mm512_subs_epu8(_mm512_set1_epi8(1), each ^ _mm512_set1_epi32(four));
            }
    }

    // Tiles 0 to 3 sum: two blocks of outputs for each of two channels, or four blocks for one.
    void multiply(int i) {
        const auto &outputs = rounded[i % CHUNKS];
        _tile_loadd(4, outputs[0], 64);
        _tile_loadd(6, marks[i % 4][0], 64);
        _tile_dpbsud(0, 4, 6);
        if constexpr (TOGETHER == 2) {
            _tile_loadd(7, marks[i % 4][1], 64);
            _tile_dpbsud(2, 4, 7);
        }
        if constexpr (BLOCKS > 1) {
            _tile_loadd(5, outputs[16], 64);
            _tile_dpbsud(1, 5, 6);
        }
        if constexpr (BLOCKS == 2)
            _tile_dpbsud(3, 5, 7);
        if constexpr (BLOCKS > 2) {
            _tile_loadd(7, outputs[32], 64);
            _tile_dpbsud(2, 7, 6);
        }
        if constexpr (BLOCKS > 3) {
            _tile_loadd(4, outputs[48], 64);
            _tile_dpbsud(3, 4, 6);
        }
    }

    // A table's gradient is the product of the result's gradient with the marks of its channel's levels.
    // Meanwhile it fetches the `next` layer's state, which the forward pass left in main memory.
    void tables_backward(Sums *tables, float unit, const int8_t *next) {
        mark_levels(0);
        mark_levels(1);
        for (int c = 0, i = 0; c < C; c += TOGETHER) {
            _tile_zero(0);
            _tile_zero(1);
            _tile_zero(2);
            _tile_zero(3);
            for (int chunk = 0; chunk < CHUNKS; chunk++, i++) {
                mark_levels(i + 2); // early, since a tile's load waits for the stores behind it
                for (int u = 0; u < TOGETHER; u++) {
                    _mm_prefetch(next + (c + u) * STRIDE + 64 * chunk, _MM_HINT_T1);
                    for (int o = chunk; o < C; o += CHUNKS)
                        _mm_prefetch(&tables[c + u].outputs[o], _MM_HINT_T1);
                }
                fence();
                multiply(i);
            }
            _tile_stored(0, products, 64);
            _tile_stored(1, products + 16, 64);
            _tile_stored(2, products + 32, 64);
            _tile_stored(3, products + 48, 64);
            fence();
            for (int u = 0; u < TOGETHER; u++)
                for (int o = 0; o < C; o++)
                    tables[c + u].outputs[o] += _mm512_cvtepi32_ps(products[32 * u + o]) * unit;
        }
    }

    alignas(64) uint8_t levels[C][PART + 64];
    alignas(64) int8_t rounded[CHUNKS][16 * BLOCKS][64] = {};
    __m512i marks[4][TOGETHER][16], products[64];
    __mmask16 alive[C][4];
    int last_layer;
    float largest = 0;
    std::vector<Slopes> slopes;
    std::vector<Sums> sums;
};

} // namespace
} // namespace picosr::net_train

#pragma GCC pop_options
