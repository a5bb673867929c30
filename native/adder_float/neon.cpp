#include <arm_neon.h>

namespace {

using Floats = float32x4_t;

constexpr int BACKWARD_VECTORS = 2;

inline Floats load(const float *p) { return vld1q_f32(p); }
inline void store(float *p, Floats a) { vst1q_f32(p, a); }
inline Floats splat(float a) { return vdupq_n_f32(a); }
inline Floats add(Floats a, Floats b) { return vaddq_f32(a, b); }
inline Floats larger(Floats a, Floats b) { return vmaxq_f32(a, b); }
inline Floats smaller(Floats a, Floats b) { return vminq_f32(a, b); }
inline Floats add_product(Floats sum, Floats a, Floats b) { return vfmaq_f32(sum, a, b); }

} // namespace

#include "adder_float/passes.h"

const picosr::adder_float::Passes picosr::adder_float::neon{forward, backward};
