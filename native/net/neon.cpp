#include <arm_neon.h>

#include <cstdint>

namespace {

using Bytes = uint8x16_t;
using Words = int16x8_t;
struct Weights {
    int16_t a, b;
};
struct Wide {
    Words low, high;
};
struct Pair {
    Wide a, b;
};

constexpr int LAYER_OUTPUTS = 4;

inline Bytes load(const void *p) { return vld1q_u8(static_cast<const uint8_t *>(p)); }
inline void store(void *p, Bytes a) { vst1q_u8(static_cast<uint8_t *>(p), a); }
inline Bytes load_table(const void *p) { return load(p); }
inline Bytes load_lanes(const uint8_t *p, int) { return load(p); }
inline void store_lanes(uint8_t *p, int, Bytes a) { store(p, a); }

inline int8x16_t as_signed(Bytes a) { return vreinterpretq_s8_u8(a); }
inline Bytes as_bytes(int8x16_t a) { return vreinterpretq_u8_s8(a); }
inline Bytes splat(int8_t a) { return as_bytes(vdupq_n_s8(a)); }
inline Bytes look_up(Bytes table, Bytes indices) { return vqtbl1q_u8(table, indices); }
inline Bytes either(Bytes a, Bytes b) { return vorrq_u8(a, b); }
inline Bytes add_saturated(Bytes a, Bytes b) { return as_bytes(vqaddq_s8(as_signed(a), as_signed(b))); }
inline Bytes subtract(Bytes a, Bytes b) { return vsubq_u8(a, b); }
inline Bytes halve(Bytes a) { return as_bytes(vrshrq_n_s8(as_signed(a), 1)); }
inline Bytes max_signed(Bytes a, Bytes b) { return as_bytes(vmaxq_s8(as_signed(a), as_signed(b))); }
inline Bytes max_unsigned(Bytes a, Bytes b) { return vmaxq_u8(a, b); }
inline Bytes min_unsigned(Bytes a, Bytes b) { return vminq_u8(a, b); }
template <int Bits> inline Bytes shift_right(Bytes a) { return vshrq_n_u8(a, Bits); }

inline Words load_words(const int16_t *p) { return vld1q_s16(p); }
inline Words splat_word(int16_t a) { return vdupq_n_s16(a); }
inline Words add_words(Words a, Words b) { return vqaddq_s16(a, b); }
inline Words scaled(Words a, Words factor) { return vqrdmulhq_s16(a, factor); }
inline Bytes narrow_in_order(Words a, Words b) { return vqmovun_high_s16(vqmovun_s16(a), b); }

template <int Bits> inline Wide widen(Bytes a) {
    return {vreinterpretq_s16_u16(vshll_n_u8(vget_low_u8(a), Bits)),
            vreinterpretq_s16_u16(vshll_high_n_u8(a, Bits))};
}
inline Pair pair(Bytes a, Bytes b) { return {widen<0>(a), widen<0>(b)}; }
inline Weights two_weights(int8_t a, int8_t b) { return {a, b}; }
inline Wide add_weighted(Wide sums, const Pair &pair, Weights w) {
    return {vmlaq_n_s16(vmlaq_n_s16(sums.low, pair.a.low, w.a), pair.b.low, w.b),
            vmlaq_n_s16(vmlaq_n_s16(sums.high, pair.a.high, w.a), pair.b.high, w.b)};
}
inline Bytes narrow_signed(Wide a) { return as_bytes(vqmovn_high_s16(vqmovn_s16(a.low), a.high)); }
inline Bytes narrow_unsigned(Wide a) { return narrow_in_order(a.low, a.high); }
inline void store_wide(int16_t *p, Wide a) {
    vst1q_s16(p, a.low);
    vst1q_s16(p + 8, a.high);
}

} // namespace

#include "net/vector.h"

const picosr_net_kernels picosr_net_neon = picosr::net::KERNELS;
