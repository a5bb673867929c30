#include "x86.h"

#include <cstdint>
#include <cstring>

namespace {

using Bytes = __m256i;
using Sums = __m256i;

constexpr int TILE_PIXELS = 5;

inline Bytes load(const uint8_t *p) { return _mm256_loadu_si256(reinterpret_cast<const __m256i *>(p)); }
inline Bytes repeat_eight(const uint8_t *p) {
    int64_t eight;
    std::memcpy(&eight, p, 8);
    return _mm256_set1_epi64x(eight);
}
inline Sums add_distances(Sums sums, Bytes a, Bytes b) {
    return _mm256_add_epi64(sums, _mm256_sad_epu8(a, b));
}
inline void store_sums(int32_t *p, Sums sums) {
    const __m256i low_words = _mm256_permutevar8x32_epi32(sums, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_storeu_si128(reinterpret_cast<__m128i *>(p), _mm256_castsi256_si128(low_words));
}

} // namespace

#include "adder/vector.h"

const picosr_adder_kernels picosr_adder_avx2 = picosr::adder::KERNELS;
