#include <arm_neon.h>

#include <cstdint>

namespace {

using Bytes = uint8x16_t;
using Sums = uint32x4_t; // two lanes for each output

constexpr int TILE_PIXELS = 5;

inline Bytes load(const uint8_t *p) { return vld1q_u8(p); }
inline Bytes repeat_eight(const uint8_t *p) { return vcombine_u8(vld1_u8(p), vld1_u8(p)); }
inline Sums add_distances(Sums sums, Bytes a, Bytes b) {
    return vpadalq_u16(sums, vpaddlq_u8(vabdq_u8(a, b)));
}
inline void store_sums(int32_t *p, Sums sums) {
    vst1_s32(p, vreinterpret_s32_u32(vpadd_u32(vget_low_u32(sums), vget_high_u32(sums))));
}

} // namespace

#include "adder/vector.h"

const picosr_adder_kernels picosr_adder_neon = picosr::adder::KERNELS;
