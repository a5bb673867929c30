/* Arm's DSP instructions, as the Cortex-M4, M7 and M33 have them. They work on the bytes or halves of a word.
 */
#include <arm_acle.h>

/* These instructions have no intrinsic, or none with the shift. */
#define UNARY(name, text) \
    INLINE uint32_t name(uint32_t a) { \
        __asm__(text : "=r"(a) : "r"(a)); \
        return a; \
    }
#define BINARY(name, text) \
    INLINE uint32_t name(uint32_t a, uint32_t b) { \
        __asm__(text : "=r"(a) : "r"(a), "r"(b)); \
        return a; \
    }
BINARY(low_halves, "pkhbt %0, %1, %2, lsl #16")
BINARY(high_halves, "pkhtb %0, %2, %1, asr #16")
UNARY(odd_signed, "sxtb16 %0, %1, ror #8")
UNARY(odd_unsigned, "uxtb16 %0, %1, ror #8")
UNARY(narrowed, "ssat %0, #8, %1, asr #15")

INLINE Vector add_saturated8(Vector a, Vector b) { return (Vector)__qadd8((int32_t)a, (int32_t)b); }
INLINE Vector halve8(Vector a) { return (Vector)__shadd8((int32_t)a, (int32_t)splat8(1)); }
INLINE Vector subtract8(Vector a, Vector b) { return __usub8(a, b); }
INLINE Vector max_u8(Vector a, Vector b) { return b + __uqsub8(a, b); }
INLINE Vector min_u8(Vector a, Vector b) { return a - __uqsub8(a, b); }
INLINE Vector average_u8(Vector a, Vector b) { return ~__uhadd8(~a, ~b); }
INLINE Vector distance_u8(Vector a, Vector b) { return __uqsub8(a, b) | __uqsub8(b, a); }

/* Compilers read a row a word at a time. One instruction reads it all, into registers in rising order. */
INLINE void load_row(const int8_t *from, int count, Vector *row) {
    register Vector a __asm__("r0"), b __asm__("r1"), c __asm__("r2"), d __asm__("r3");
    if (count == 4) {
        __asm__ volatile("ldm %4, {%0, %1, %2, %3}" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(from));
        row[2] = c, row[3] = d;
    } else {
        __asm__ volatile("ldm %2, {%0, %1}" : "=r"(a), "=r"(b) : "r"(from));
    }
    row[0] = a, row[1] = b;
}

/* Makes two columns of the rows' halves: rows 0 and 2 are in `even`, and rows 1 and 3 in `odd`. */
INLINE void split_columns(Vector even, Vector odd, Vector *columns) {
    const Vector swapped = (even >> 8 ^ odd) & UINT32_C(0x00ff00ff);
    columns[0] = even ^ swapped << 8, columns[1] = odd ^ swapped;
}
INLINE void load_columns(const int8_t *from, Vector *columns) {
    const Vector a = load(from), b = load(from + ROW_BYTES), c = load(from + 2 * ROW_BYTES),
                 d = load(from + 3 * ROW_BYTES);
    split_columns(low_halves(a, c), low_halves(b, d), columns);
    split_columns(high_halves(a, c), high_halves(b, d), columns + 2);
}

/* A Wide has a word for each pixel, whose lower half counts. In a Pair, both halves do. */
typedef struct {
    int32_t pixels[V];
} Wide;
typedef Wide Pair;
typedef int32_t Weights;

INLINE Wide splat_wide(int a) { return (Wide){{a, a, a, a}}; }
INLINE Weights two_weights(int a, int b) { return (Weights)low_halves((uint32_t)a, (uint32_t)b); }

INLINE Pair pair(const uint8_t *a, const uint8_t *b, int is_signed) {
    const Vector left = low_halves(load(a), load(b)), right = high_halves(load(a), load(b));
    if (is_signed)
        return (Pair){{__sxtb16(left), odd_signed(left), __sxtb16(right), odd_signed(right)}};
    return (Pair){{__uxtb16(left), odd_unsigned(left), __uxtb16(right), odd_unsigned(right)}};
}

#define EACH_PIXEL UNROLL(4) for (int x = 0; x < V; x++)
INLINE Wide sum_products(const Pair *pairs, const Weights *weights, int count) {
    Wide sums = splat_wide(0);
    UNROLL(13)
    for (int i = 0; i < count; i++) {
        register int32_t a __asm__("r0"), b __asm__("r1"), c __asm__("r2"), d __asm__("r3");
        __asm__ volatile("ldm %4!, {%0, %1, %2, %3}"
                         : "=&r"(a), "=&r"(b), "=&r"(c), "=&r"(d), "+r"(pairs)
                         :
                         : "memory");
        const Pair bytes = {{a, b, c, d}};
        EACH_PIXEL sums.pixels[x] = __smlad(bytes.pixels[x], weights[i], sums.pixels[x]);
    }
    return sums;
}
INLINE Wide add_wide(Wide a, Wide b) {
    EACH_PIXEL a.pixels[x] += b.pixels[x];
    return a;
}
INLINE Wide scale_wide(Wide a, Wide b) {
    EACH_PIXEL a.pixels[x] = __smlabb(a.pixels[x], b.pixels[x], 1 << 14) >> 15;
    return a;
}
INLINE Wide look_up_wide(const int8_t *table, Vector indices, int bits) {
    Wide entries;
    EACH_PIXEL entries.pixels[x] = table[indices >> 8 * x & 255] << bits;
    return entries;
}
INLINE void store_scaled(int8_t *to, Wide a, Wide b) {
    __asm__("" : "+r"(to)); /* Without this, compilers keep an offset for each pixel. */
    EACH_PIXEL to[x] = (int8_t)narrowed(__smlabb(a.pixels[x], b.pixels[x], 1 << 14));
}
INLINE void store_wide(int16_t *to, Wide a) { EACH_PIXEL to[x] = (int16_t)a.pixels[x]; }
