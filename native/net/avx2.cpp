#include "x86.h"

#include <cstdint>

namespace {

// Unpacking and packing work within each lane of 16 bytes, so a Wide's pixels are not in order.
using Bytes = __m256i;
using Words = __m256i;
using Weights = int32_t;
struct Wide {
    Words low, high;
};
using Pair = Wide;

constexpr int LAYER_OUTPUTS = 4;

inline Bytes load(const void *p) { return _mm256_loadu_si256(static_cast<const __m256i *>(p)); }
inline void store(void *p, Bytes a) { _mm256_storeu_si256(static_cast<__m256i *>(p), a); }
inline __m128i load_lane(const void *p) { return _mm_loadu_si128(static_cast<const __m128i *>(p)); }
inline Bytes load_table(const void *p) { return _mm256_broadcastsi128_si256(load_lane(p)); }
inline Bytes load_lanes(const uint8_t *p, int step) {
    return _mm256_set_m128i(load_lane(p + step), load_lane(p));
}
inline void store_lanes(uint8_t *p, int step, Bytes a) {
    _mm_storeu_si128(reinterpret_cast<__m128i *>(p), _mm256_castsi256_si128(a));
    _mm_storeu_si128(reinterpret_cast<__m128i *>(p + step), _mm256_extracti128_si256(a, 1));
}

inline Bytes splat(int8_t a) { return _mm256_set1_epi8(a); }
inline Bytes look_up(Bytes table, Bytes indices) { return _mm256_shuffle_epi8(table, indices); }
inline Bytes either(Bytes a, Bytes b) { return _mm256_or_si256(a, b); }
inline Bytes add_saturated(Bytes a, Bytes b) { return _mm256_adds_epi8(a, b); }
inline Bytes subtract(Bytes a, Bytes b) { return _mm256_sub_epi8(a, b); }
inline Bytes halve(Bytes a) {
    const Bytes sign = splat(-128);
    return subtract(_mm256_avg_epu8(subtract(a, sign), sign), sign);
}
inline Bytes max_signed(Bytes a, Bytes b) { return _mm256_max_epi8(a, b); }
inline Bytes max_unsigned(Bytes a, Bytes b) { return _mm256_max_epu8(a, b); }
inline Bytes min_unsigned(Bytes a, Bytes b) { return _mm256_min_epu8(a, b); }
template <int Bits> inline Bytes shift_right(Bytes a) {
    return _mm256_and_si256(_mm256_srli_epi16(a, Bits), splat(255 >> Bits));
}

inline Words load_words(const int16_t *p) { return load(p); }
inline Words splat_word(int16_t a) { return _mm256_set1_epi16(a); }
inline Words add_words(Words a, Words b) { return _mm256_adds_epi16(a, b); }
inline Words scaled(Words a, Words factor) { return _mm256_mulhrs_epi16(a, factor); }
inline Bytes narrow_in_order(Words a, Words b) {
    return _mm256_permute4x64_epi64(_mm256_packus_epi16(a, b), 0xd8);
}

inline Pair pair(Bytes a, Bytes b) { return {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)}; }
inline Weights two_weights(int8_t a, int8_t b) { return Weights((uint8_t(a) | uint8_t(b) << 8) * 0x10001u); }
inline Wide add_weighted(Wide sums, const Pair &pair, Weights weights) {
    const Bytes w = _mm256_set1_epi32(weights);
    return {_mm256_add_epi16(sums.low, _mm256_maddubs_epi16(pair.low, w)),
            _mm256_add_epi16(sums.high, _mm256_maddubs_epi16(pair.high, w))};
}
template <int Bits> inline Wide widen(Bytes a) {
    const Pair words = pair(a, splat(0));
    return {_mm256_slli_epi16(words.low, Bits), _mm256_slli_epi16(words.high, Bits)};
}
inline Bytes narrow_signed(Wide a) { return _mm256_packs_epi16(a.low, a.high); }
inline Bytes narrow_unsigned(Wide a) { return _mm256_packus_epi16(a.low, a.high); }
inline void store_wide(int16_t *p, Wide a) {
    store(p, _mm256_permute2x128_si256(a.low, a.high, 0x20));
    store(p + 16, _mm256_permute2x128_si256(a.low, a.high, 0x31));
}

} // namespace

#include "net/vector.h"

const picosr_net_kernels picosr_net_avx2 = picosr::net::KERNELS;
