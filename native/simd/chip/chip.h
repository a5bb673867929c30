/* The operations of a microcontroller's kernels. The operations are named as in simd/simd.h, which a chip
 * never uses.
 *
 * A Vector is V bytes: a register of Helium, or else a word. Every chip has the operations of a layer:
 *
 *   load_row       reads the first `count` Vectors of a row of a table, which is aligned to a word.
 *   load_columns   reads four neighbouring columns of V rows that are ROW_BYTES apart.
 *
 * With Arm's DSP instructions there are also those of a filter. A Wide is V values that wrap at 16 bits:
 *
 *   pair           reads two rows of V bytes, for sum_products to weigh and add up.
 *   look_up_wide   indexes a table of bytes, and gives the entries times 2^bits.
 *   scale_wide     gives a * b / 2^15, rounded half up.
 *   store_scaled   writes that as signed bytes, which saturate. */
#ifndef PICOSR_CHIP_H
#define PICOSR_CHIP_H

#include "engine/isa.h"
#include "simd/inline.h"

#include <string.h>

#ifdef PICOSR_CHIP
enum { ROW_BYTES = 16 };

/* Compilers move no load across this. Else they start so many early that the registers spill. */
#ifdef __GNUC__
#define IN_ORDER() __asm__ volatile("" : : : "memory")
#else
#define IN_ORDER() (void)0
#endif

#if defined(PICOSR_DSP) && defined(__ARM_FEATURE_MVE)
#include "simd/chip/helium.h"
#else
typedef uint32_t Vector;
enum { V = 4 };

INLINE Vector load(const void *from) {
    Vector word;
    memcpy(&word, from, V);
    return word;
}
INLINE void store(void *to, Vector a) { memcpy(to, &a, V); }
INLINE Vector splat8(int a) { return (uint8_t)a * UINT32_C(0x01010101); }
INLINE Vector xor_bits(Vector a, Vector b) { return a ^ b; }
INLINE Vector shift_right_u8(Vector a, int bits) { return a >> bits & splat8(255 >> bits); }

#ifdef PICOSR_DSP
#include "simd/chip/dsp.h"
#else
#include "simd/chip/plain.h"
#endif
#endif
#endif

#endif
