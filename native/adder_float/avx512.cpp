#include "x86.h"

namespace {

using Floats = __m512;

constexpr int BACKWARD_VECTORS = 2;

inline Floats load(const float *p) { return _mm512_loadu_ps(p); }
inline void store(float *p, Floats a) { _mm512_storeu_ps(p, a); }
inline Floats splat(float a) { return _mm512_set1_ps(a); }
inline Floats add(Floats a, Floats b) { return _mm512_add_ps(a, b); }
inline Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm512_min_ps(a, b); }
inline Floats add_product(Floats sum, Floats a, Floats b) { return _mm512_fmadd_ps(a, b, sum); }

} // namespace

#include "adder_float/passes.h"

const picosr::adder_float::Passes picosr::adder_float::avx512{forward, backward};
