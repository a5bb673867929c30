/* Products for the definitions of a table network's stages. No pixel or state is ever multiplied: a product
 * is two look-ups in a table of multiples, or shifts and additions. */
#ifndef PICOSR_ARITHMETIC_H
#define PICOSR_ARITHMETIC_H

#include "engine/stage.h"

static inline int wrap16(uint16_t sum) { return (int)(sum ^ 0x8000) - 0x8000; }

/* Gives value * factor / 2^bits, rounded half up, for a value within int16 and a factor within int8. */
static inline int scaled(int value, int factor, int bits) {
    const uint32_t offset = UINT32_C(1) << 24; /* It keeps the sum positive, where a shift is a floor. */
    uint32_t sum = offset + (UINT32_C(1) << (bits - 1)), term = (uint32_t)(factor < 0 ? -value : value);
    for (int rest = factor < 0 ? -factor : factor; rest; rest >>= 1, term <<= 1)
        if (rest & 1)
            sum += term;
    return (int)((int32_t)(sum >> bits) - (int32_t)(offset >> bits));
}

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

/* Rounds 32nds of a grey level to a pixel. */
static inline uint8_t to_pixel(int sum) { return (uint8_t)(picosr_clamp(sum + 16, 0, 8191) >> 5); }

#endif
