/* SIMDe emulates AVX-512, to check those kernels on a CPU that lacks it. This adds the instructions that it
 * omits. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>
#include <simde/x86/fma.h>

#define EMULATE(name, Result, To, Given, From, element) \
    static inline Result name(Given a, Given b) { \
        From x[sizeof a / sizeof(From)], y[sizeof a / sizeof(From)]; \
        To made[sizeof a / sizeof(From)]; \
        Result result; \
        memcpy(x, &a, sizeof a), memcpy(y, &b, sizeof b); \
        for (size_t i = 0; i < sizeof a / sizeof(From); i++) \
            made[i] = (To)(element); \
        memcpy(&result, made, sizeof result); \
        return result; \
    }
EMULATE(emulate_bytes_to_words, __m512i, int16_t, __m256i, uint8_t, x[i])
EMULATE(emulate_bytes_to_ints, __m512i, int32_t, __m128i, uint8_t, x[i])
EMULATE(emulate_to_floats, __m512, float, __m512i, int32_t, x[i])
EMULATE(emulate_rounding, __m512i, int32_t, __m512, float, lrintf(x[i]))
EMULATE(emulate_high_product, __m512i, uint16_t, __m512i, uint16_t, (uint32_t)x[i] * y[i] >> 16)
EMULATE(emulate_shift, __m512i, int32_t, __m512i, int32_t, x[i] >> y[i])

#undef _mm512_srai_epi32
#define _mm512_srai_epi32(a, bits) emulate_shift(a, _mm512_set1_epi32(bits))
#undef _mm512_cvtepu8_epi16
#define _mm512_cvtepu8_epi16(a) emulate_bytes_to_words(a, a)
#undef _mm512_cvtepu8_epi32
#define _mm512_cvtepu8_epi32(a) emulate_bytes_to_ints(a, a)
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi32_ps(a) emulate_to_floats(a, a)
#undef _mm512_cvtps_epi32
#define _mm512_cvtps_epi32(a) emulate_rounding(a, a)
#undef _mm512_mulhi_epu16
#define _mm512_mulhi_epu16 emulate_high_product

static inline void emulate_masked_store(int8_t *to, uint64_t mask, __m512i a) {
    int8_t bytes[64];
    memcpy(bytes, &a, sizeof bytes);
    for (int i = 0; i < 64; i++)
        if (mask >> i & 1)
            to[i] = bytes[i];
}
#undef _mm512_mask_storeu_epi8
#define _mm512_mask_storeu_epi8 emulate_masked_store
#undef _mm512_zextsi128_si512
#define _mm512_zextsi128_si512(a) _mm512_inserti32x4(_mm512_setzero_si512(), a, 0)

/* SIMDe 0.7.4 gives this alias the wrong arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
