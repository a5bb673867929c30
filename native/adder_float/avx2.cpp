#include "x86.h"

namespace {

using Floats = __m256;

constexpr int BACKWARD_VECTORS = 1;

inline Floats load(const float *p) { return _mm256_loadu_ps(p); }
inline void store(float *p, Floats a) { _mm256_storeu_ps(p, a); }
inline Floats splat(float a) { return _mm256_set1_ps(a); }
inline Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline Floats add_product(Floats sum, Floats a, Floats b) { return _mm256_fmadd_ps(a, b, sum); }

} // namespace

#include "adder_float/passes.h"

const picosr::adder_float::Passes picosr::adder_float::avx2{forward, backward};
