/* WebAssembly's SIMD. A Vector is one lane, so its elements are always in order. Only the engine is built for
 * it, so there are no floats. */
#include <wasm_simd128.h>

typedef v128_t Vector;
typedef struct {
    Vector low, high;
} Wide;
enum { V = 16, REGISTERS = 16, PIECE = 16 }; /* The module may run on x86, which has the fewest. */

#define BINARY(name, instruction) \
    INLINE Vector name(Vector a, Vector b) { return wasm_##instruction(a, b); }
#define SHIFT(name, instruction) \
    INLINE Vector name(Vector a, int bits) { return wasm_##instruction(a, (uint32_t)bits); }
#define NARROW(name, instruction) \
    INLINE Vector name(Wide a) { return wasm_##instruction(a.low, a.high); }

/* ZIPPED lists the `count` elements of each Vector in turn, from `i` on, for a shuffle of `n` elements. */
#define ZIPPED1(i, n) i, i + n
#define ZIPPED2(i, n) ZIPPED1(i, n), ZIPPED1(i + 1, n)
#define ZIPPED4(i, n) ZIPPED2(i, n), ZIPPED2(i + 2, n)
#define ZIPPED8(i, n) ZIPPED4(i, n), ZIPPED4(i + 4, n)
#define SHUFFLE(type, ...) wasm_##type##_shuffle(__VA_ARGS__)
#define ZIP(name, type, count) \
    INLINE Wide name(Vector a, Vector b) { \
        const Wide zipped = {SHUFFLE(type, a, b, ZIPPED##count(0, 2 * count)), \
                             SHUFFLE(type, a, b, ZIPPED##count(count, 2 * count))}; \
        return zipped; \
    }

INLINE Vector load(const void *from) { return wasm_v128_load(from); }
INLINE void store(void *to, Vector a) { wasm_v128_store(to, a); }
INLINE Vector load_table(const void *from) { return load(from); }
INLINE Vector load_repeated64(const void *from) { return wasm_v128_load64_splat(from); }
INLINE Vector load_widened(const void *from) { return wasm_u16x8_load8x8(from); }
INLINE Vector load_lanes(const uint8_t *from, ptrdiff_t step) { return (void)step, load(from); }
INLINE void store_lanes(void *to, ptrdiff_t step, Vector a) { (void)step, store(to, a); }
INLINE Vector load_pieces(const int8_t *from, const int32_t *places) { return load(from + *places); }
INLINE void store_pieces(int8_t *to, const int32_t *places, Vector a) { store(to + *places, a); }
INLINE Vector unzip64(Vector a) { return a; }
INLINE Wide in_order(Wide a) { return a; }
INLINE Vector splat8(int a) { return wasm_i8x16_splat((int8_t)a); }
INLINE Vector splat16(int a) { return wasm_i16x8_splat((int16_t)a); }
INLINE Vector splat32(int32_t a) { return wasm_i32x4_splat(a); }

/* On x86 these strict instructions cost two or three more, for indices from 16 to 127 and for the square of
 * -32768. No kernel depends on those cases, so the relaxed ones give the same bytes. */
#ifdef __wasm_relaxed_simd__
BINARY(look_up, i8x16_relaxed_swizzle)
BINARY(scale16, i16x8_relaxed_q15mulr)
#else
BINARY(look_up, i8x16_swizzle)
BINARY(scale16, i16x8_q15mulr_sat)
#endif

BINARY(and_bits, v128_and)
BINARY(or_bits, v128_or)
BINARY(xor_bits, v128_xor)
BINARY(add_saturated8, i8x16_add_sat)
BINARY(subtract8, i8x16_sub)
BINARY(max8, i8x16_max)
BINARY(max_u8, u8x16_max)
BINARY(min_u8, u8x16_min)
BINARY(average_u8, u8x16_avgr)
BINARY(add16, i16x8_add)
BINARY(add_saturated16, i16x8_add_sat)
BINARY(subtract16, i16x8_sub)
BINARY(subtract_saturated_u16, u16x8_sub_sat)
BINARY(multiply16, i16x8_mul)
BINARY(max16, i16x8_max)
BINARY(max_u16, u16x8_max)
BINARY(min_u16, u16x8_min)
BINARY(add32, i32x4_add)
BINARY(dot16, i32x4_dot_i16x8)
SHIFT(shift_left16, i16x8_shl)
SHIFT(shift_right16, i16x8_shr)
SHIFT(shift_right32, i32x4_shr)
SHIFT(shift_right_u16, u16x8_shr)
NARROW(narrow8, i8x16_narrow_i16x8)
NARROW(narrow_u8, u8x16_narrow_i16x8)
NARROW(narrow16, i16x8_narrow_i32x4)
NARROW(narrow_u16, u16x8_narrow_i32x4)
ZIP(zip8, i8x16, 8)
ZIP(zip16, i16x8, 4)
ZIP(zip32, i32x4, 2)
ZIP(zip64, i64x2, 1)

INLINE int count_negative8(Vector a, int given) {
    return (void)given, wasm_i8x16_bitmask(a) == 0xffff ? V : 0;
}
INLINE Vector halve8(Vector a) {
    const Vector sign = splat8(-128);
    return xor_bits(average_u8(xor_bits(a, sign), sign), sign);
}
INLINE Vector multiply_high_u16(Vector a, Vector b) {
    return wasm_u16x8_narrow_i32x4(wasm_u32x4_shr(wasm_u32x4_extmul_low_u16x8(a, b), 16),
                                   wasm_u32x4_shr(wasm_u32x4_extmul_high_u16x8(a, b), 16));
}

/* A relaxed dot product may take a byte above 127 as signed or not. A host that takes it as unsigned, as x86
 * does, may define this macro. web/src/files.js tests for that. */
#ifdef PICOSR_UNSIGNED_DOT
INLINE Vector dot8(Vector a, Vector b) { return wasm_i16x8_relaxed_dot_i8x16_i7x16(b, a); }

typedef Wide Pair;
/* The two weights are there twice, since x86 spreads 32 bits as it loads them, and 16 only with a shuffle. */
typedef int32_t Weights;
INLINE Pair pair(Vector a, Vector b) { return zip8(a, b); }
INLINE Weights two_weights(int a, int b) { return (Weights)(((uint8_t)a | (uint8_t)b << 8) * 0x10001u); }
INLINE Wide add_weighted(Wide sums, Pair bytes, Weights weights) {
    sums.low = add16(sums.low, dot8(bytes.low, splat32(weights)));
    sums.high = add16(sums.high, dot8(bytes.high, splat32(weights)));
    return sums;
}
#else
INLINE Vector dot8(Vector a, Vector b) {
    return add16(multiply16(and_bits(a, splat16(255)), shift_right16(shift_left16(b, 8), 8)),
                 multiply16(shift_right_u16(a, 8), shift_right16(b, 8)));
}

typedef struct {
    Wide a, b;
} Pair;
/* Each weight is there twice, since x86 spreads 32 bits as it loads them, and 16 only with a shuffle. */
typedef struct {
    int32_t a, b;
} Weights;
INLINE Pair pair(Vector a, Vector b) {
    const Pair words = {{wasm_u16x8_extend_low_u8x16(a), wasm_u16x8_extend_high_u8x16(a)},
                        {wasm_u16x8_extend_low_u8x16(b), wasm_u16x8_extend_high_u8x16(b)}};
    return words;
}
INLINE Weights two_weights(int a, int b) {
    const Weights both = {(int32_t)((uint16_t)a * 0x10001u), (int32_t)((uint16_t)b * 0x10001u)};
    return both;
}
INLINE Vector add_two_products(Vector sums, Vector a, Vector b, Weights w) {
    return add16(sums, add16(multiply16(a, splat32(w.a)), multiply16(b, splat32(w.b))));
}
INLINE Wide add_weighted(Wide sums, Pair bytes, Weights weights) {
    sums.low = add_two_products(sums.low, bytes.a.low, bytes.b.low, weights);
    sums.high = add_two_products(sums.high, bytes.a.high, bytes.b.high, weights);
    return sums;
}
#endif

INLINE Vector gather_lanes(const int8_t *const *from) { return load(from[0]); }
INLINE Vector gather64(const int8_t *const *from) {
    return wasm_v128_load64_lane(from[1], wasm_v128_load64_zero(from[0]), 1);
}
INLINE Vector load_evens32(const void *from) {
    const Vector a = load(from);
    return wasm_i32x4_shuffle(a, a, 0, 0, 2, 2);
}
INLINE Vector diagonal32(const Vector *a) {
    return wasm_i32x4_shuffle(wasm_i32x4_shuffle(a[0], a[1], 0, 5, 2, 3),
                              wasm_i32x4_shuffle(a[2], a[3], 0, 1, 2, 7), 0, 1, 6, 7);
}
