#include "x86.h"

#include <cstdint>

namespace {

// Unpacking and packing work within each lane of 16 bytes, so a Wide's pixels are not in order.
using Bytes = __m512i;
using Words = __m512i;
using Weights = int32_t;
struct Wide {
    Words low, high;
};
using Pair = Wide;

constexpr int LAYER_OUTPUTS = 8;

inline Bytes load(const void *p) { return _mm512_loadu_si512(static_cast<const __m512i *>(p)); }
inline void store(void *p, Bytes a) { _mm512_storeu_si512(static_cast<__m512i *>(p), a); }
inline __m128i load_lane(const void *p) { return _mm_loadu_si128(static_cast<const __m128i *>(p)); }
inline Bytes load_table(const void *p) { return _mm512_maskz_broadcast_i32x4(0xffff, load_lane(p)); }
inline Bytes load_lanes(const uint8_t *p, int step) {
    Bytes a = _mm512_inserti32x4(load_table(p), load_lane(p + step), 1);
    a = _mm512_inserti32x4(a, load_lane(p + 2 * step), 2);
    return _mm512_inserti32x4(a, load_lane(p + 3 * step), 3);
}
template <int Lane = 0> inline void store_lanes(uint8_t *p, int step, Bytes a) {
    _mm_storeu_si128(reinterpret_cast<__m128i *>(p), _mm512_maskz_extracti32x4_epi32(0xf, a, Lane));
    if constexpr (Lane < 3)
        store_lanes<Lane + 1>(p + step, step, a);
}

inline Bytes splat(int8_t a) { return _mm512_set1_epi8(a); }
inline Bytes look_up(Bytes table, Bytes indices) { return _mm512_shuffle_epi8(table, indices); }
inline Bytes either(Bytes a, Bytes b) { return _mm512_or_si512(a, b); }
inline Bytes add_saturated(Bytes a, Bytes b) { return _mm512_adds_epi8(a, b); }
inline Bytes subtract(Bytes a, Bytes b) { return _mm512_sub_epi8(a, b); }
inline Bytes halve(Bytes a) {
    const Bytes sign = splat(-128);
    return subtract(_mm512_avg_epu8(subtract(a, sign), sign), sign);
}
inline Bytes max_signed(Bytes a, Bytes b) { return _mm512_max_epi8(a, b); }
inline Bytes max_unsigned(Bytes a, Bytes b) { return _mm512_max_epu8(a, b); }
inline Bytes min_unsigned(Bytes a, Bytes b) { return _mm512_min_epu8(a, b); }
template <int Bits> inline Bytes shift_right(Bytes a) {
    return _mm512_and_si512(_mm512_srli_epi16(a, Bits), splat(255 >> Bits));
}

inline Words load_words(const int16_t *p) { return load(p); }
inline Words splat_word(int16_t a) { return _mm512_set1_epi16(a); }
inline Words add_words(Words a, Words b) { return _mm512_adds_epi16(a, b); }
inline Words scaled(Words a, Words factor) { return _mm512_mulhrs_epi16(a, factor); }
inline Bytes narrow_in_order(Words a, Words b) {
    const Bytes packed = _mm512_packus_epi16(a, b);
    return _mm512_permutex2var_epi64(packed, _mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), packed);
}

inline Pair pair(Bytes a, Bytes b) { return {_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)}; }
inline Weights two_weights(int8_t a, int8_t b) { return Weights((uint8_t(a) | uint8_t(b) << 8) * 0x10001u); }
inline Wide add_weighted(Wide sums, const Pair &pair, Weights weights) {
    const Bytes w = _mm512_set1_epi32(weights);
    return {_mm512_add_epi16(sums.low, _mm512_maddubs_epi16(pair.low, w)),
            _mm512_add_epi16(sums.high, _mm512_maddubs_epi16(pair.high, w))};
}
template <int Bits> inline Wide widen(Bytes a) {
    const Pair words = pair(a, splat(0));
    return {_mm512_slli_epi16(words.low, Bits), _mm512_slli_epi16(words.high, Bits)};
}
inline Bytes narrow_signed(Wide a) { return _mm512_packs_epi16(a.low, a.high); }
inline Bytes narrow_unsigned(Wide a) { return _mm512_packus_epi16(a.low, a.high); }
inline void store_wide(int16_t *p, Wide a) {
    store(p, _mm512_permutex2var_epi64(a.low, _mm512_set_epi64(11, 10, 3, 2, 9, 8, 1, 0), a.high));
    store(p + 32, _mm512_permutex2var_epi64(a.low, _mm512_set_epi64(15, 14, 7, 6, 13, 12, 5, 4), a.high));
}

} // namespace

#include "net/vector.h"

const picosr_net_kernels picosr_net_avx512 = picosr::net::KERNELS;
