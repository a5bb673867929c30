#include <immintrin.h>

#include "blocks.h"

namespace {

struct Avx2 {
    using Floats = __m256;
    static constexpr size_t lanes = 8;

    static Floats splat(float value) { return _mm256_set1_ps(value); }
    static Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
    static Floats subtract(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
    static Floats multiply(Floats a, Floats b) { return _mm256_mul_ps(a, b); }

    static Floats load(const float *from) { return _mm256_loadu_ps(from); }
    static Floats load(const uint16_t *from) {
        return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from)));
    }
    static Floats load(const uint8_t *from) {
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
    }

    // Rounds half up; packing saturates to 0..65535.
    static __m128i words(Floats values) {
        const __m256i whole = _mm256_cvttps_epi32(add(values, splat(0.5f)));
        return _mm_packus_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
    }
    static void store(float *to, Floats values) { _mm256_storeu_ps(to, values); }
    static void store(uint16_t *to, Floats values) { _mm_storeu_si128((__m128i *)to, words(values)); }
    static void store(uint8_t *to, Floats values) {
        const __m128i clipped = _mm_min_epu16(words(values), _mm_set1_epi16(UINT8_MAX));
        _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(clipped, clipped));
    }

    static void transpose(Floats *v) {
        Floats pairs[8], quads[8];
        for (int i = 0; i < 8; i += 2) {
            pairs[i] = _mm256_unpacklo_ps(v[i], v[i + 1]);
            pairs[i + 1] = _mm256_unpackhi_ps(v[i], v[i + 1]);
        }
        for (int i = 0; i < 8; i += 4) {
            quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
            quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xee);
            quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
            quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xee);
        }
        for (int i = 0; i < 4; i++) {
            v[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
            v[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
        }
    }
};

} // namespace

void picosr_resample_avx2(const picosr_resampling *job) { resample_blocks<Avx2>(*job); }
