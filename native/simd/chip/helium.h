/* Helium, as the Cortex-M55 and M85 have it. It has no shuffle, and a gather takes about a cycle a byte. */
#include <arm_mve.h>

typedef int8x16_t Vector;
enum { V = 16 };

#define UNSIGNED(a) vreinterpretq_u8_s8(a)
#define SIGNED(a) vreinterpretq_s8_u8(a)

INLINE Vector load(const void *from) { return vldrbq_s8(from); }
INLINE void store(void *to, Vector a) { vstrbq_s8(to, a); }
INLINE Vector splat8(int a) { return vdupq_n_s8((int8_t)a); }
INLINE Vector xor_bits(Vector a, Vector b) { return veorq_s8(a, b); }
INLINE Vector add_saturated8(Vector a, Vector b) { return vqaddq_s8(a, b); }
INLINE Vector halve8(Vector a) { return vrshrq_n_s8(a, 1); }
INLINE Vector subtract8(Vector a, Vector b) { return vsubq_s8(a, b); }
INLINE Vector max_u8(Vector a, Vector b) { return SIGNED(vmaxq_u8(UNSIGNED(a), UNSIGNED(b))); }
INLINE Vector min_u8(Vector a, Vector b) { return SIGNED(vminq_u8(UNSIGNED(a), UNSIGNED(b))); }
INLINE Vector average_u8(Vector a, Vector b) { return SIGNED(vrhaddq_u8(UNSIGNED(a), UNSIGNED(b))); }
INLINE Vector distance_u8(Vector a, Vector b) { return SIGNED(vabdq_u8(UNSIGNED(a), UNSIGNED(b))); }
INLINE Vector shift_right_u8(Vector a, int bits) { return SIGNED(vshlq_r_u8(UNSIGNED(a), -bits)); }

/* A row of 8 entries is read with the 8 bytes that follow it, whose sums go unused. */
INLINE void load_row(const int8_t *from, int count, Vector *row) { (void)count, *row = load(from); }

INLINE void load_columns(const int8_t *from, Vector *columns) {
    const uint8x16_t offsets = vmulq_n_u8(vidupq_n_u8(0, 1), ROW_BYTES);
    UNROLL(4)
    for (int i = 0; i < 4; i++)
        columns[i] = vldrbq_gather_offset_s8(from + i, offsets);
}

typedef struct {
    int16x8_t low, high;
} Wide;
typedef struct {
    Wide a, b;
} Pair;
typedef struct {
    int32_t a, b;
} Weights;

INLINE Wide load_wide(const uint8_t *from, int is_signed) {
    if (is_signed)
        return (Wide){vldrbq_s16((const int8_t *)from), vldrbq_s16((const int8_t *)from + 8)};
    return (Wide){vreinterpretq_s16_u16(vldrbq_u16(from)), vreinterpretq_s16_u16(vldrbq_u16(from + 8))};
}
INLINE Wide splat_wide(int a) { return (Wide){vdupq_n_s16((int16_t)a), vdupq_n_s16((int16_t)a)}; }
INLINE Weights two_weights(int a, int b) { return (Weights){a, b}; }
INLINE Pair pair(const uint8_t *a, const uint8_t *b, int is_signed) {
    return (Pair){load_wide(a, is_signed), load_wide(b, is_signed)};
}

INLINE Wide add_products(Wide sums, const Wide *values, int weight) {
    return (Wide){vmlaq_n_s16(sums.low, values->low, (int16_t)weight),
                  vmlaq_n_s16(sums.high, values->high, (int16_t)weight)};
}
INLINE Wide sum_products(const Pair *pairs, const Weights *weights, int count) {
    Wide sums = splat_wide(0);
    __asm__ volatile("" : "+r"(pairs)); /* Without this, compilers copy the Pairs about the stack. */
    UNROLL(13)
    for (int i = 0; i < count; i++) {
        IN_ORDER();
        sums = add_products(add_products(sums, &pairs[i].a, weights[i].a), &pairs[i].b, weights[i].b);
    }
    return sums;
}
INLINE Wide add_wide(Wide a, Wide b) { return (Wide){vaddq_s16(a.low, b.low), vaddq_s16(a.high, b.high)}; }
INLINE Wide scale_wide(Wide a, Wide b) {
    return (Wide){vqrdmulhq_s16(a.low, b.low), vqrdmulhq_s16(a.high, b.high)};
}
INLINE Wide look_up_wide(const int8_t *table, Vector indices, int bits) {
    int8_t bytes[V];
    store(bytes, vldrbq_gather_offset_s8(table, UNSIGNED(indices)));
    const Wide entries = load_wide((const uint8_t *)bytes, 0);
    return (Wide){vshlq_r_s16(entries.low, bits), vshlq_r_s16(entries.high, bits)};
}
INLINE void store_half(int8_t *to, int16x8_t a) {
    vstrbq_s16(to, vreinterpretq_s16_s8(vqmovnbq_s16(vreinterpretq_s8_s16(a), a)));
}
INLINE void store_scaled(int8_t *to, Wide a, Wide b) {
    a = scale_wide(a, b);
    store_half(to, a.low), store_half(to + 8, a.high);
}
INLINE void store_wide(int16_t *to, Wide a) { vstrhq_s16(to, a.low), vstrhq_s16(to + 8, a.high); }
