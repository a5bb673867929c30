// The layers' backward pass in 16-bit words.
//
// Slopes and gradients are rounded for the products; that noise is far below a batch's own. The gradient
// along the residual path stays in float.
#include "net_train/backward.h"
#include "x86.h"

namespace picosr::net_train {
namespace {

inline __m256 larger_magnitude(__m256 most, __m256 values) {
    return _mm256_max_ps(most, _mm256_andnot_ps(_mm256_set1_ps(-0.f), values));
}

inline float largest_lane(__m256 values) {
    float lanes[8];
    _mm256_storeu_ps(lanes, values);
    float most = 1e-30f;
    for (float lane : lanes)
        most = lane > most ? lane : most;
    return most;
}

inline float magnitude(const float *values, size_t count) {
    __m256 most = _mm256_setzero_ps();
    for (size_t i = 0; i < count; i += 8)
        most = larger_magnitude(most, _mm256_loadu_ps(values + i));
    return largest_lane(most);
}

inline __m256i to_words(const float *values, float factor) {
    const auto whole = [&](int i) {
        return _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(values + i), _mm256_set1_ps(factor)));
    };
    return _mm256_permute4x64_epi64(_mm256_packs_epi32(whole(0), whole(8)), 0b11011000);
}

inline __m256 to_floats(const __m256i &words, int half) {
    return _mm256_cvtepi32_ps(
        _mm256_cvtepi16_epi32(half ? _mm256_extracti128_si256(words, 1) : _mm256_castsi256_si128(words)));
}

// Eight vectors of words, turned within each 128-bit half by three perfect shuffles.
inline void transpose(__m256i *words) {
    for (int round = 0; round < 3; round++) {
        __m256i mixed[8];
        for (int i = 0; i < 4; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi16(words[i], words[i + 4]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi16(words[i], words[i + 4]);
        }
        for (int i = 0; i < 8; i++)
            words[i] = mixed[i];
    }
}

// `V` vectors hold a word for each channel.
template <int V> class WordLayers {
  public:
    WordLayers(const picosr_net &net, const float *by_level)
        : channels(net.channels), last_layer(net.layers - 1), tables(net.layers * channels) {
        for (Table &table : tables) {
            table.unit = magnitude(by_level, channels * PICOSR_NET_LEVELS) / 127;
            for (int o = 0; o < channels; o++, by_level += PICOSR_NET_LEVELS) {
                const __m256i words = to_words(by_level, (o % 2 ? -1 : 1) / table.unit);
                table.slopes[o] =
                    _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
            }
        }
    }

    void backward(int layer, const int8_t *state, Plane *gradient) {
        if (layer == last_layer)
            largest = magnitude(gradient[0].at, channels * sizeof(Plane) / sizeof(float));
        const float unit = largest / 127;
        state_backward(&tables[layer * channels], state, gradient, unit / FINER);
        for (int c = 0; c < channels; c += TOGETHER)
            tables_backward(&tables[layer * channels + c], c, unit / 2,
                            layer ? state - channels * STRIDE : state);
    }

    void add_table_gradient(float *out) const {
        for (const Table &table : tables)
            for (int o = 0; o < channels; o++)
                for (int level = 0; level < PICOSR_NET_LEVELS; level++)
                    *out++ += table.sums[level][o];
    }

  private:
    // The state's products take gradients FINER times as fine as the tables' sums do, in SPAN vectors of
    // pixels. Several channels' sums take turns, to hide latency.
    static constexpr int FINER = 32, SPAN = 4, TOGETHER = 8;

    // For one input channel. Odd outputs' slopes are negated and their products subtracted: products round
    // halves upwards, and over a batch that bias would outweigh a trained network's gradient.
    struct alignas(32) Table {
        float sums[PICOSR_NET_LEVELS][16 * V];
        __m128i slopes[16 * V];
        float unit;
    };

    // Also fills `eights` and `rounded`, and finds `largest` for the next layer down.
    void state_backward(const Table *table, const int8_t *state, Plane *gradient, float unit) {
        __m256 most = _mm256_setzero_ps();
        for (int p = 0; p < PIXELS; p += 16 * SPAN) {
            for (int s = 0; s < SPAN; s++)
                round_gradient(gradient, p + 16 * s, 1 / unit, s);
            for (int c = 0; c < channels; c++) {
                __m256i level[SPAN], through[SPAN] = {};
                find_levels(state + c * STRIDE + p, eights[c] + p, level);
                for (int o = 0; o < channels; o += 2) {
                    const auto product = [&](int output, int s) {
                        const __m256i slopes = _mm256_broadcastsi128_si256(table[c].slopes[output]);
                        return _mm256_mulhrs_epi16(_mm256_shuffle_epi8(slopes, level[s]), result[output][s]);
                    };
                    for (int s = 0; s < SPAN; s++)
                        through[s] =
                            _mm256_adds_epi16(through[s], _mm256_sub_epi16(product(o, s), product(o + 1, s)));
                }
                const __m256 factor = _mm256_set1_ps(128 * unit * table[c].unit);
#pragma GCC unroll 8
                for (int i = 0; i < 2 * SPAN; i++) {
                    float *to = gradient[c].at + p + 8 * i;
                    const __m256i values = _mm256_cvtepi8_epi32(
                        _mm_loadl_epi64((const __m128i *)(state + c * STRIDE + p + 8 * i)));
                    const __m256i alive =
                        _mm256_cmpgt_epi32(_mm256_set1_epi32(127), _mm256_abs_epi32(values));
                    const __m256 sum = _mm256_and_ps(
                        _mm256_castsi256_ps(alive),
                        _mm256_fmadd_ps(to_floats(through[i / 2], i % 2), factor, _mm256_load_ps(to)));
                    most = larger_magnitude(most, sum);
                    _mm256_store_ps(to, sum);
                }
            }
        }
        largest = largest_lane(most);
    }

    // Of 16 pixels: by channel into `result`, and by pixel into `rounded`.
    void round_gradient(const Plane *gradient, int p, float factor, int s) {
        for (int first = 0; first < channels; first += 8) {
            __m256i words[8];
            for (int i = 0; i < 8; i++) {
                result[first + i][s] = to_words(gradient[first + i].at + p, factor);
                words[i] = to_words(gradient[first + i].at + p, factor / FINER);
            }
            transpose(words);
            for (int i = 0; i < 8; i++) {
                _mm_store_si128((__m128i *)rounded[p + i] + first / 8, _mm256_castsi256_si128(words[i]));
                _mm_store_si128((__m128i *)rounded[p + i + 8] + first / 8,
                                _mm256_extracti128_si256(words[i], 1));
            }
        }
    }

    // As a shuffle's indices, `level` puts a slope in the high byte of each word and zero in the low one.
    static void find_levels(const int8_t *state, uint8_t *eights, __m256i *level) {
        for (int s = 0; s < SPAN; s++) {
            const __m128i values = _mm_loadu_si128((const __m128i *)state + s);
            const __m128i raised =
                _mm_and_si128(_mm_max_epi8(_mm_adds_epi8(values, _mm_set1_epi8(68)), _mm_setzero_si128()),
                              _mm_set1_epi8(15 * 8));
            _mm_store_si128((__m128i *)eights + s, raised);
            level[s] =
                _mm256_or_si256(_mm256_slli_epi16(_mm256_cvtepu8_epi16(raised), 5), _mm256_set1_epi16(0x80));
        }
    }

    // Adds each pixel's gradient to the row of its level, for the channels from `first` on. A row saturates
    // only if the patch's mean gradient is a quarter of its largest. Meanwhile it fetches the `next` layer's
    // state, which the forward pass left in main memory.
    void tables_backward(Table *table, int first, float unit, const int8_t *next) {
        __m256i rows[TOGETHER][V][PICOSR_NET_LEVELS] = {};
        for (int p = 0; p < PIXELS; p += 8) {
            _mm_prefetch((const char *)next + first * STRIDE + p * TOGETHER, _MM_HINT_T1);
            // Eight at once: where loads may not pass stores, a load for each row would triple the time.
            uint64_t level[TOGETHER];
            for (int u = 0; u < TOGETHER; u++)
                std::memcpy(&level[u], &eights[first + u][p], 8);
#pragma GCC unroll 1
            for (int i = 0; i < 8; i++) {
                __m256i pixel[V];
                for (int v = 0; v < V; v++)
                    pixel[v] = rounded[p + i][v];
#pragma GCC unroll 8
                for (int u = 0; u < TOGETHER; u++) {
#ifdef __GNUC__
                    asm("" : "+r"(level[u])); // keeps the compiler from moving them into a vector
#endif
                    __m256i *row =
                        (__m256i *)((uint32_t *)rows + uint8_t(level[u])) + u * V * PICOSR_NET_LEVELS;
                    for (int v = 0; v < V; v++, row += PICOSR_NET_LEVELS)
                        *row = _mm256_adds_epi16(pixel[v], *row);
                    level[u] >>= 8;
                }
            }
        }
        for (int u = 0; u < TOGETHER; u++)
            for (int level = 0; level < PICOSR_NET_LEVELS; level++)
                for (int i = 0; i < 2 * V; i++) {
                    float *to = table[u].sums[level] + 8 * i;
                    _mm256_store_ps(to, _mm256_fmadd_ps(to_floats(rows[u][i / 2][level], i % 2),
                                                        _mm256_set1_ps(unit), _mm256_load_ps(to)));
                }
    }

    alignas(32) uint8_t eights[16 * V][STRIDE]; // levels times 8, which an address can scale to a row
    __m256i result[16 * V][SPAN], rounded[PIXELS][V] = {};
    int channels, last_layer;
    float largest = 0;
    std::vector<Table> tables;
};

} // namespace

void backward_avx2(const Batch &batch, const float *slopes, const float *detail_gradient,
                   const Gradients &out) {
    constexpr Backward *by_width[] = {backward_with<WordLayers<1>>, backward_with<WordLayers<2>>,
                                      backward_with<WordLayers<3>>, backward_with<WordLayers<4>>};
    by_width[(batch.net->channels - 1) / 16](batch, slopes, detail_gradient, out);
}

} // namespace picosr::net_train
