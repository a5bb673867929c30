#include <arm_neon.h>

#include <cstring>

#include "blocks.h"

namespace {

struct Neon {
    using Floats = float32x4_t;
    static constexpr size_t lanes = 4;

    static Floats splat(float value) { return vdupq_n_f32(value); }
    static Floats add(Floats a, Floats b) { return vaddq_f32(a, b); }
    static Floats subtract(Floats a, Floats b) { return vsubq_f32(a, b); }
    static Floats multiply(Floats a, Floats b) { return vmulq_f32(a, b); }

    static Floats widen(uint16x4_t words) { return vcvtq_f32_u32(vmovl_u16(words)); }
    static Floats load(const float *from) { return vld1q_f32(from); }
    static Floats load(const uint16_t *from) { return widen(vld1_u16(from)); }
    static Floats load(const uint8_t *from) {
        uint32_t bytes;
        std::memcpy(&bytes, from, sizeof bytes);
        return widen(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
    }

    // Rounds half up; narrowing saturates to 0..65535.
    static uint16x4_t words(Floats values) { return vqmovun_s32(vcvtq_s32_f32(add(values, splat(0.5f)))); }
    static void store(float *to, Floats values) { vst1q_f32(to, values); }
    static void store(uint16_t *to, Floats values) { vst1_u16(to, words(values)); }
    static void store(uint8_t *to, Floats values) {
        const uint16x4_t wide = words(values);
        const uint32_t bytes = vget_lane_u32(vreinterpret_u32_u8(vqmovn_u16(vcombine_u16(wide, wide))), 0);
        std::memcpy(to, &bytes, sizeof bytes);
    }

    static void transpose(Floats *v) {
        const float32x4x2_t even = vzipq_f32(v[0], v[2]), odd = vzipq_f32(v[1], v[3]);
        for (int i = 0; i < 2; i++) {
            v[2 * i] = vzip1q_f32(even.val[i], odd.val[i]);
            v[2 * i + 1] = vzip2q_f32(even.val[i], odd.val[i]);
        }
    }
};

} // namespace

void picosr_resample_neon(const picosr_resampling *job) { resample_blocks<Neon>(*job); }
