#include "x86.h"

#include <cstdint>
#include <cstring>

namespace {

using Bytes = __m512i;
using Sums = __m512i;

constexpr int TILE_PIXELS = 8;

inline Bytes load(const uint8_t *p) { return _mm512_loadu_si512(p); }
inline Bytes repeat_eight(const uint8_t *p) {
    int64_t eight;
    std::memcpy(&eight, p, 8);
    return _mm512_set1_epi64(eight);
}
inline Sums add_distances(Sums sums, Bytes a, Bytes b) {
    return _mm512_add_epi64(sums, _mm512_sad_epu8(a, b));
}
inline void store_sums(int32_t *p, Sums sums) {
    const __m512i low_words =
        _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 0, 0, 0, 0, 0, 0, 0, 0), sums);
    _mm256_storeu_si256(reinterpret_cast<__m256i *>(p), _mm512_castsi512_si256(low_words));
}

} // namespace

#include "adder/vector.h"

const picosr_adder_kernels picosr_adder_avx512 = picosr::adder::KERNELS;
