/* Products for the definitions of a table network's stages. No pixel or state is ever multiplied: a product
 * is two look-ups in a table of multiples, or shifts and additions. The exception is on a chip with Arm's DSP
 * instructions, which multiplies as fast as it adds. */
#ifndef PICOSR_ARITHMETIC_H
#define PICOSR_ARITHMETIC_H

#include "engine/stage.h"
#include "simd/inline.h"

#include <string.h>

/* Adds weight * byte to each of `n` sums, which wrap at 16 bits. */
static inline void add_multiples(uint16_t *sums, const uint8_t *bytes, int is_signed, int weight, int n) {
    uint16_t low[16], high[16];
    for (int i = 0, multiple = 0; i < 16; i++, multiple += weight)
        low[i] = (uint16_t)multiple;
    for (int i = 0; i < 16; i++)
        high[i] = (uint16_t)((low[i] << 4) - (is_signed && i >= 8 ? (uint32_t)low[1] << 8 : 0));
    for (int x = 0; x < n; x++)
        sums[x] = (uint16_t)(sums[x] + high[bytes[x] >> 4] + low[bytes[x] & 15]);
}

#ifndef PICOSR_DSP
/* Sets `n` sums to those of `count` rows, each times its weight. There are at most five rows. */
INLINE void weigh_rows(uint16_t *sums, const uint8_t *const *rows, const int8_t *weights, int count, int n) {
    memset(sums, 0, (size_t)n * sizeof *sums);
    for (int k = 0; k < count; k++)
        add_multiples(sums, rows[k], 0, weights[k], n);
}

/* Gives sum * factor / 2^bits, rounded half up, for a factor within int8. The sum counts as signed. */
static inline int scaled(uint16_t sum, int factor, int bits) {
    const int value = (int)(sum ^ 0x8000) - 0x8000;
    const uint32_t offset = UINT32_C(1) << 24; /* Keeps the total positive, so a shift rounds down. */
    uint32_t total = offset + (UINT32_C(1) << (bits - 1)), term = (uint32_t)(factor < 0 ? -value : value);
    for (int rest = factor < 0 ? -factor : factor; rest; rest >>= 1, term <<= 1)
        if (rest & 1)
            total += term;
    return (int)((int32_t)(total >> bits) - (int32_t)(offset >> bits));
}

/* Rounds 32nds of a grey level to a pixel. */
INLINE uint8_t to_pixel(int sum) { return (uint8_t)(picosr_clamp(sum + 16, 0, 8191) >> 5); }
#else
#include <arm_acle.h>

INLINE void weigh_rows(uint16_t *restrict sums, const uint8_t *const *rows, const int8_t *weights, int count,
                       int n) {
    for (int x = 0; x < n; x++) {
        int sum = 0;
        UNROLL(5)
        for (int k = 0; k < count; k++)
            sum += rows[k][x] * weights[k];
        sums[x] = (uint16_t)sum;
    }
}

INLINE int scaled(uint16_t sum, int factor, int bits) {
    return __smlabb(sum, factor, 1 << (bits - 1)) >> bits;
}

INLINE uint8_t to_pixel(int sum) {
    __asm__("usat %0, #8, %1, asr #5" : "=r"(sum) : "r"(sum + 16));
    return (uint8_t)sum;
}
#endif

#endif
