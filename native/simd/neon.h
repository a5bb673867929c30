/* NEON, on 64-bit Arm. A Vector is one lane, so its elements are always in order. */
#include <arm_neon.h>

typedef uint8x16_t Vector;
typedef float32x4_t Floats;
typedef struct {
    Vector low, high;
} Wide;
enum { V = 16, FLOATS = 4, REGISTERS = 32, PIECE = 16 };

/* NEON has a type for each kind of element. AS views a Vector as one of those, and FROM undoes that. */
#define AS(type, a) vreinterpretq_##type##_u8(a)
#define FROM(type, a) vreinterpretq_u8_##type(a)
#define BYTES(name, instruction) \
    INLINE Vector name(Vector a, Vector b) { return instruction(a, b); }
#define BINARY(name, instruction, type) \
    INLINE Vector name(Vector a, Vector b) { \
        return FROM(type, instruction##_##type(AS(type, a), AS(type, b))); \
    }
#define ZIP(name, type) \
    INLINE Wide name(Vector a, Vector b) { \
        const Wide zipped = {FROM(type, vzip1q_##type(AS(type, a), AS(type, b))), \
                             FROM(type, vzip2q_##type(AS(type, a), AS(type, b)))}; \
        return zipped; \
    }

INLINE Vector load(const void *from) { return vld1q_u8((const uint8_t *)from); }
INLINE void store(void *to, Vector a) { vst1q_u8((uint8_t *)to, a); }
INLINE uint8x8_t load_eight(const void *from) { return vld1_u8((const uint8_t *)from); }
INLINE Vector load_table(const void *from) { return load(from); }
INLINE Vector load_repeated64(const void *from) { return vcombine_u8(load_eight(from), load_eight(from)); }
INLINE Vector load_widened(const void *from) { return FROM(u16, vmovl_u8(load_eight(from))); }
INLINE Vector load_lanes(const uint8_t *from, ptrdiff_t step) { return (void)step, load(from); }
INLINE void store_lanes(void *to, ptrdiff_t step, Vector a) { (void)step, store(to, a); }
INLINE Vector load_pieces(const int8_t *from, const int32_t *places) { return load(from + *places); }
INLINE void store_pieces(int8_t *to, const int32_t *places, Vector a) { store(to + *places, a); }
INLINE Vector unzip64(Vector a) { return a; }
INLINE Wide in_order(Wide a) { return a; }
INLINE Vector splat8(int a) { return vdupq_n_u8((uint8_t)a); }
INLINE Vector splat16(int a) { return FROM(u16, vdupq_n_u16((uint16_t)a)); }
INLINE Vector splat32(int32_t a) { return FROM(s32, vdupq_n_s32(a)); }

BYTES(and_bits, vandq_u8)
BYTES(or_bits, vorrq_u8)
BYTES(xor_bits, veorq_u8)
BYTES(look_up, vqtbl1q_u8)
BYTES(subtract8, vsubq_u8)
BYTES(subtract_saturated_u8, vqsubq_u8)
BYTES(max_u8, vmaxq_u8)
BYTES(min_u8, vminq_u8)
BYTES(average_u8, vrhaddq_u8)
BINARY(add_saturated8, vqaddq, s8)
BINARY(max8, vmaxq, s8)
BINARY(add16, vaddq, u16)
BINARY(add_saturated16, vqaddq, s16)
BINARY(subtract16, vsubq, u16)
BINARY(subtract_saturated_u16, vqsubq, u16)
BINARY(multiply16, vmulq, u16)
BINARY(scale16, vqrdmulhq, s16)
BINARY(max16, vmaxq, s16)
BINARY(max_u16, vmaxq, u16)
BINARY(min_u16, vminq, u16)
BINARY(add32, vaddq, u32)
ZIP(zip8, s8)
ZIP(zip16, u16)
ZIP(zip32, u32)
ZIP(zip64, u64)
INLINE int count_negative8(Vector a, int given) { return (void)given, vmaxvq_s8(AS(s8, a)) < 0 ? V : 0; }
INLINE Vector halve8(Vector a) { return FROM(s8, vrshrq_n_s8(AS(s8, a), 1)); }
INLINE Vector shift_left16(Vector a, int bits) { return FROM(u16, vshlq_u16(AS(u16, a), vdupq_n_s16(bits))); }
INLINE Vector shift_right32(Vector a, int bits) {
    return FROM(s32, vshlq_s32(AS(s32, a), vdupq_n_s32(-bits)));
}
INLINE Vector shift_right16(Vector a, int bits) {
    return FROM(s16, vshlq_s16(AS(s16, a), vdupq_n_s16(-bits)));
}
INLINE Vector shift_right_u16(Vector a, int bits) { return shift_left16(a, -bits); }
INLINE Vector narrow8(Wide a) {
    return FROM(s8, vqmovn_high_s16(vqmovn_s16(AS(s16, a.low)), AS(s16, a.high)));
}
INLINE Vector narrow_u8(Wide a) { return vqmovun_high_s16(vqmovun_s16(AS(s16, a.low)), AS(s16, a.high)); }
INLINE Vector narrow16(Wide a) {
    return FROM(s16, vqmovn_high_s32(vqmovn_s32(AS(s32, a.low)), AS(s32, a.high)));
}
INLINE Vector narrow_u16(Wide a) {
    return FROM(u16, vqmovun_high_s32(vqmovun_s32(AS(s32, a.low)), AS(s32, a.high)));
}
INLINE Vector multiply_high_u16(Vector a, Vector b) {
    const uint32x4_t low = vmull_u16(vget_low_u16(AS(u16, a)), vget_low_u16(AS(u16, b)));
    return FROM(u16, vshrn_high_n_u32(vshrn_n_u32(low, 16), vmull_high_u16(AS(u16, a), AS(u16, b)), 16));
}
INLINE Vector dot8(Vector a, Vector b) {
    const int16x8_t low = vmull_s8(vget_low_s8(AS(s8, a)), vget_low_s8(AS(s8, b)));
    return FROM(s16, vpaddq_s16(low, vmull_high_s8(AS(s8, a), AS(s8, b))));
}
INLINE Vector dot16(Vector a, Vector b) {
    const int32x4_t low = vmull_s16(vget_low_s16(AS(s16, a)), vget_low_s16(AS(s16, b)));
    return FROM(s32, vpaddq_s32(low, vmull_high_s16(AS(s16, a), AS(s16, b))));
}
INLINE Vector add_distances(Vector sums, Vector a, Vector b) {
    return FROM(u32, vpadalq_u16(AS(u32, sums), vpaddlq_u8(vabdq_u8(a, b))));
}
INLINE void store_distances(int32_t *to, Vector sums) {
    vst1_s32(to, vget_low_s32(vpaddq_s32(AS(s32, sums), AS(s32, sums))));
}

typedef struct {
    Wide a, b;
} Pair;
typedef struct {
    int16_t a, b;
} Weights;
INLINE Pair pair(Vector a, Vector b) {
    const Pair words = {zip8(a, splat8(0)), zip8(b, splat8(0))};
    return words;
}
INLINE Weights two_weights(int a, int b) {
    const Weights both = {(int16_t)a, (int16_t)b};
    return both;
}
INLINE Vector add_two_products(Vector sums, Vector a, Vector b, Weights w) {
    return FROM(u16, vmlaq_n_u16(vmlaq_n_u16(AS(u16, sums), AS(u16, a), w.a), AS(u16, b), w.b));
}
INLINE Wide add_weighted(Wide sums, Pair bytes, Weights weights) {
    sums.low = add_two_products(sums.low, bytes.a.low, bytes.b.low, weights);
    sums.high = add_two_products(sums.high, bytes.a.high, bytes.b.high, weights);
    return sums;
}

INLINE Vector gather_lanes(const int8_t *const *from) { return load(from[0]); }
INLINE Vector gather64(const int8_t *const *from) {
    return vcombine_u8(load_eight(from[0]), load_eight(from[1]));
}
INLINE Vector load_evens32(const void *from) {
    return FROM(u32, vtrn1q_u32(AS(u32, load(from)), AS(u32, load(from))));
}
INLINE Vector diagonal32(const Vector *a) {
    const uint32x4_t two = vcopyq_laneq_u32(AS(u32, a[0]), 1, AS(u32, a[1]), 1);
    return FROM(u32, vcopyq_laneq_u32(vcopyq_laneq_u32(two, 2, AS(u32, a[2]), 2), 3, AS(u32, a[3]), 3));
}
INLINE Vector load_u16_as32(const uint16_t *from) { return FROM(u32, vmovl_u16(vld1_u16(from))); }
INLINE Vector load_u8_as32(const uint8_t *from) {
    uint32_t four;
    memcpy(&four, from, 4);
    return FROM(u32, vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four)))));
}

INLINE Floats load_floats(const float *from) { return vld1q_f32(from); }
INLINE void store_floats(float *to, Floats a) { vst1q_f32(to, a); }
INLINE Floats splat_float(float a) { return vdupq_n_f32(a); }
INLINE Floats as_floats(Vector bits) { return AS(f32, bits); }
INLINE Vector as_bits(Floats a) { return FROM(f32, a); }
INLINE Floats to_floats(Vector a) { return vcvtq_f32_s32(AS(s32, a)); }
INLINE Vector round_floats(Floats a) { return FROM(s32, vcvtnq_s32_f32(a)); }
INLINE Vector truncate_floats(Floats a) { return FROM(s32, vcvtq_s32_f32(a)); }
INLINE Floats add_floats(Floats a, Floats b) { return vaddq_f32(a, b); }
INLINE Floats subtract_floats(Floats a, Floats b) { return vsubq_f32(a, b); }
INLINE Floats multiply_floats(Floats a, Floats b) { return vmulq_f32(a, b); }
INLINE Floats max_floats(Floats a, Floats b) { return vmaxq_f32(a, b); }
INLINE Floats min_floats(Floats a, Floats b) { return vminq_f32(a, b); }
INLINE Floats add_product(Floats sum, Floats a, Floats b) { return vfmaq_f32(sum, a, b); }
