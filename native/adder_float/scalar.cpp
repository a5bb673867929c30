// One lane a vector.

namespace {

using Floats = float;

constexpr int BACKWARD_VECTORS = 4;

inline Floats load(const float *p) { return *p; }
inline void store(float *p, Floats a) { *p = a; }
inline Floats splat(float a) { return a; }
inline Floats add(Floats a, Floats b) { return a + b; }
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats smaller(Floats a, Floats b) { return a < b ? a : b; }
inline Floats add_product(Floats sum, Floats a, Floats b) { return sum + a * b; }

} // namespace

#include "adder_float/passes.h"

const picosr::adder_float::Passes picosr::adder_float::scalar{forward, backward};
