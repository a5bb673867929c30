/* What AVX2 and AVX-512 have in common. */
#if defined(PICOSR_SIMDE) && PICOSR_LEVEL >= 2
#include "simd/simde.h"
#elif defined(__GNUC__) && !defined(__clang__)
/* GCC 12 warns about the deliberately undefined vectors in its own AVX-512 header. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <immintrin.h>
#endif

INLINE __m128i load_lane(const void *from) { return _mm_loadu_si128((const __m128i *)from); }
INLINE void store_lane(void *to, __m128i a) { _mm_storeu_si128((__m128i *)to, a); }
INLINE __m256i load_two_lanes(const void *from) { return _mm256_loadu_si256((const __m256i *)from); }
INLINE int64_t load_eight(const void *from) {
    int64_t eight;
    memcpy(&eight, from, 8);
    return eight;
}
/* Some bit must be set. */
INLINE int trailing_zeros(uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    return (int)_tzcnt_u64(bits);
#endif
}

/* An exported model has one level, for whatever the compiler's target has. */
#if (PICOSR_LEVEL >= 2 || (PICOSR_LEVELS == 1 && defined(__AVX512BW__))) && !defined(PICOSR_NARROW)
#if PICOSR_LEVEL == 3 || (PICOSR_LEVELS == 1 && defined(__AVX512VBMI__) && defined(__AVX512VNNI__))
#define PICOSR_VBMI
#endif
#include "simd/avx512.h"
#else
#include "simd/avx2.h"
#endif

#define BINARY(type, name, instruction) \
    INLINE type name(type a, type b) { return instruction(a, b); }
#define SHIFT(name, instruction) \
    INLINE Vector name(Vector a, int bits) { return X86(instruction)(a, bits); }
#define ZIP(name, low, high) \
    INLINE Wide name(Vector a, Vector b) { \
        const Wide zipped = {X86(low)(a, b), X86(high)(a, b)}; \
        return zipped; \
    }

INLINE Vector load(const void *from) { return X86_WHOLE(loadu)((const Vector *)from); }
INLINE void store(void *to, Vector a) { X86_WHOLE(storeu)((Vector *)to, a); }
INLINE Vector splat8(int a) { return X86(set1_epi8)((char)a); }
INLINE Vector splat16(int a) { return X86(set1_epi16)((short)a); }
INLINE Vector splat32(int32_t a) { return X86(set1_epi32)(a); }

BINARY(Vector, and_bits, X86_WHOLE(and))
BINARY(Vector, or_bits, X86_WHOLE(or))
BINARY(Vector, xor_bits, X86_WHOLE(xor))
BINARY(Vector, look_up, X86(shuffle_epi8))
BINARY(Vector, add_saturated8, X86(adds_epi8))
BINARY(Vector, subtract8, X86(sub_epi8))
BINARY(Vector, subtract_saturated_u8, X86(subs_epu8))
BINARY(Vector, max8, X86(max_epi8))
BINARY(Vector, max_u8, X86(max_epu8))
BINARY(Vector, min_u8, X86(min_epu8))
BINARY(Vector, average_u8, X86(avg_epu8))
BINARY(Vector, dot8, X86(maddubs_epi16))
BINARY(Vector, add16, X86(add_epi16))
BINARY(Vector, add_saturated16, X86(adds_epi16))
BINARY(Vector, subtract16, X86(sub_epi16))
BINARY(Vector, subtract_saturated_u16, X86(subs_epu16))
BINARY(Vector, multiply16, X86(mullo_epi16))
BINARY(Vector, multiply_high_u16, X86(mulhi_epu16))
BINARY(Vector, scale16, X86(mulhrs_epi16))
BINARY(Vector, max16, X86(max_epi16))
BINARY(Vector, max_u16, X86(max_epu16))
BINARY(Vector, min_u16, X86(min_epu16))
BINARY(Vector, add32, X86(add_epi32))
BINARY(Vector, dot16, X86(madd_epi16))
SHIFT(shift_left16, slli_epi16)
SHIFT(shift_right16, srai_epi16)
SHIFT(shift_right32, srai_epi32)
SHIFT(shift_right_u16, srli_epi16)
ZIP(zip8, unpacklo_epi8, unpackhi_epi8)
ZIP(zip16, unpacklo_epi16, unpackhi_epi16)
ZIP(zip32, unpacklo_epi32, unpackhi_epi32)
ZIP(zip64, unpacklo_epi64, unpackhi_epi64)
INLINE Vector narrow8(Wide a) { return X86(packs_epi16)(a.low, a.high); }
INLINE Vector narrow_u8(Wide a) { return X86(packus_epi16)(a.low, a.high); }
INLINE Vector narrow16(Wide a) { return X86(packs_epi32)(a.low, a.high); }
INLINE Vector narrow_u16(Wide a) { return X86(packus_epi32)(a.low, a.high); }
INLINE Vector add_distances(Vector sums, Vector a, Vector b) {
    return X86(add_epi64)(sums, X86(sad_epu8)(a, b));
}
INLINE Vector halve8(Vector a) {
    /* Halving a negative byte as if it were unsigned gives 128 too much. */
    return xor_where(average_u8(a, splat8(0)), a, splat8(128));
}

typedef Wide Pair;
typedef int32_t Weights;
INLINE Pair pair(Vector a, Vector b) { return zip8(a, b); }
INLINE Weights two_weights(int a, int b) { return (Weights)(((uint8_t)a | (uint8_t)b << 8) * 0x10001u); }
INLINE Wide add_weighted(Wide sums, Pair bytes, Weights weights) {
    sums.low = add16(sums.low, dot8(bytes.low, splat32(weights)));
    sums.high = add16(sums.high, dot8(bytes.high, splat32(weights)));
    return sums;
}

INLINE Floats load_floats(const float *from) { return X86(loadu_ps)(from); }
INLINE void store_floats(float *to, Floats a) { X86(storeu_ps)(to, a); }
INLINE Floats splat_float(float a) { return X86(set1_ps)(a); }
INLINE Floats to_floats(Vector a) { return X86(cvtepi32_ps)(a); }
INLINE Vector round_floats(Floats a) { return X86(cvtps_epi32)(a); }
INLINE Floats add_product(Floats sum, Floats a, Floats b) { return X86(fmadd_ps)(a, b, sum); }
BINARY(Floats, add_floats, X86(add_ps))
BINARY(Floats, subtract_floats, X86(sub_ps))
BINARY(Floats, multiply_floats, X86(mul_ps))
BINARY(Floats, max_floats, X86(max_ps))
BINARY(Floats, min_floats, X86(min_ps))
