/* The vector layer. A kernel is written once over these operations, and each instruction set's header
 * supplies them.
 *
 * A Vector is V bytes, in lanes of 16. An operation's name ends in the bits of its elements, which are signed
 * unless a `u` comes first. Zipping, narrowing and look-ups work within each lane. So a Wide, which is a
 * Vector's elements at twice their size, has each lane's first half in `low` and its second half in `high`.
 * Narrowing saturates. These operations are the less usual ones:
 *
 *   load_table, look_up       put 16 bytes in every lane, and index them. An index of 128 or more gives zero.
 *   load_lanes, store_lanes   move lanes that lie `step` bytes apart in memory.
 *   permute                   indexes the bytes of each piece, which is a lane or, with VBMI, the whole
 * Vector. Where an index is negative, permute_or_zero gives zero, and store_permuted leaves the byte that is
 * in memory. load_short_piece          begins each piece with the same 16 bytes. For permute, an index of
 * PAST_SHORT or up to 15 more then gives zero. load_pieces               reads each piece from an offset of
 * its own. append_pieces             writes each piece so, at offsets that rise. `places` ends with the next
 * call's first offset. A piece of 64 bytes must come rotated up by its offset, and its end may wait in `last`
 * for the next call. load_widened              reads V / 2 unsigned bytes as words, in order. in_order
 * rearranges a Wide so that `low` is the first half of all its elements. unzip64                   puts the
 * even 64-bit elements first, which orders two narrowed Vectors. count_negative8           gives the place of
 * the first byte from `given` on that is not below zero, or V. A Vector of one lane gives 0 for any place,
 * and so is given only 0. average_u8                gives (a + b) / 2, rounded half up. halve8, scale16 give
 * a / 2 and a * b / 2^15, rounded half up. dot8, dot16               multiply, and add neighbours at twice
 * the size. dot8 takes `a` from 0 to 127. pair, add_weighted        add two Vectors of unsigned bytes, each
 * times a weight, to sums that wrap. group_of, add_group       do the same for GROUP Vectors, in Sums, which
 * as_words wraps to 16 bits. add_distances             adds the absolute differences of each 8 bytes to one
 * sum, for store_distances.
 *
 * A kernel that gains nothing from more than 32 bytes defines PICOSR_NARROW first, and also gets these:
 *
 *   gather64, gather_lanes    read each 8 bytes, or each lane, from an address of its own.
 *   load_evens32              reads every other 32-bit element twice.
 *   diagonal32                takes element i of each lane from Vector i.
 *   load_u8_as32, load_u16_as32 and truncate_floats, which convert samples to floats and back. */
#ifndef PICOSR_SIMD_H
#define PICOSR_SIMD_H

#include "engine/isa.h"
#include "simd/inline.h"

#include <string.h>

/* VERSION gives a kernel the name that it has at the level being compiled. */
#if PICOSR_LEVEL == 0
#define VERSION(name) name##_scalar
#include "simd/scalar.h"
#else
#if PICOSR_LEVEL == 1
#define VERSION(name) name##_vector
#elif PICOSR_LEVEL == 2
#define VERSION(name) name##_wide
#else
#define VERSION(name) name##_vbmi
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
#include "simd/neon.h"
#elif defined(__wasm_simd128__)
#include "simd/wasm.h"
#else
#include "simd/x86.h"
#endif

INLINE Wide wide(Vector low, Vector high) {
    const Wide both = {low, high};
    return both;
}
/* Makes GCC finish a value here. Else it starts so many look-ups early that x86's registers spill. */
INLINE Vector settled(Vector a) {
#if defined(__GNUC__) && defined(__AVX2__) && !defined(PICOSR_SIMDE)
    __asm__ volatile("" : "+v"(a));
#endif
    return a;
}
/* Makes GCC read an array from memory again. Else it takes the reads out of a loop, and spills them. */
INLINE void forget(void *array) {
#if defined(__GNUC__) && defined(__AVX2__)
    __asm__ volatile("" : : "r"(array) : "memory");
#endif
    (void)array;
}
/* Asks the cache for the byte that lies `ahead` of an address. That byte need not exist. */
INLINE void fetch_soon(const void *address, size_t ahead) {
#ifdef __GNUC__
    __builtin_prefetch((const void *)((uintptr_t)address + ahead));
#endif
    (void)address, (void)ahead;
}
INLINE Vector zeros(void) { return splat8(0); }
INLINE Wide wide_zeros(void) { return wide(zeros(), zeros()); }
INLINE Vector shift_right_u8(Vector a, int bits) {
    return and_bits(shift_right_u16(a, bits), splat8(255 >> bits));
}
INLINE Wide scale_wide(Wide a, Wide b) { return wide(scale16(a.low, b.low), scale16(a.high, b.high)); }
INLINE Vector narrow_in_order(Vector a, Vector b) { return unzip64(narrow_u8(wide(a, b))); }

/* Unsigned bytes become words, times 2^bits. */
INLINE Wide widen(Vector a, int bits) {
    const Wide words = zip8(a, zeros());
    return wide(shift_left16(words.low, bits), shift_left16(words.high, bits));
}

INLINE void store_wide(void *to, Wide a) {
    a = in_order(a);
    store(to, a.low);
    store((uint8_t *)to + V, a.high);
}

enum { PAST_SHORT = 128 + 16 };
#ifdef PICOSR_VBMI
#include "simd/vbmi.h"
#else
INLINE Vector load_short_piece(const void *from) { return load_table(from); }
INLINE Vector permute(Vector a, Vector indices) { return look_up(a, indices); }
INLINE Vector permute_or_zero(Vector a, Vector indices) { return look_up(a, indices); }
INLINE void store_permuted(int8_t *to, Vector a, Vector indices) {
    const Vector kept = xor_bits(look_up(splat8(255), indices), splat8(255));
    store(to, or_bits(look_up(a, indices), and_bits(load(to), kept)));
}
INLINE void append_pieces(int8_t *to, const int32_t *places, Vector a, Vector *last) {
    (void)last, store_pieces(to, places, a);
}

enum { GROUP = 2 };
typedef Pair Group;
typedef Wide Sums;
typedef Weights GroupWeights;
INLINE Group group_of(const Vector *taps) { return pair(taps[0], taps[1]); }
INLINE GroupWeights group_weights(const int8_t *weights) { return two_weights(weights[0], weights[1]); }
INLINE Sums sums_of(int start) { return wide(splat16(start), splat16(start)); }
INLINE Sums add_group(Sums sums, Group taps, GroupWeights weights) {
    sums = add_weighted(sums, taps, weights);
    return wide(settled(sums.low), settled(sums.high));
}
INLINE Wide as_words(Sums sums) { return sums; }
#endif

/* Transposes the 4x4 elements of 32 bits that each lane of four Vectors holds. */
INLINE void transpose32(Vector *a) {
    const Wide upper = zip32(a[0], a[1]), lower = zip32(a[2], a[3]);
    const Wide left = zip64(upper.low, lower.low), right = zip64(upper.high, lower.high);
    a[0] = left.low, a[1] = left.high, a[2] = right.low, a[3] = right.high;
}

/* These indices move bytes between three planes of 16 and the three pieces that they make when interleaved.
 */
#define FROM_PLANE(piece, plane, i) (16 * piece + i) % 3 == plane ? (16 * piece + i) / 3 : 128
#define FROM_PIECE(plane, piece, i) (3 * i + plane) / 16 == piece ? (3 * i + plane) % 16 : 128
#define FOUR(f, a, b, i) f(a, b, (i)), f(a, b, (i + 1)), f(a, b, (i + 2)), f(a, b, (i + 3))
#define SIXTEEN(f, a, b) {FOUR(f, a, b, 0), FOUR(f, a, b, 4), FOUR(f, a, b, 8), FOUR(f, a, b, 12)}
#define THREE(f, a) {SIXTEEN(f, a, 0), SIXTEEN(f, a, 1), SIXTEEN(f, a, 2)}

INLINE Vector pick_of_three(const Vector *from, const uint8_t indices[3][16]) {
    return or_bits(
        or_bits(look_up(from[0], load_table(indices[0])), look_up(from[1], load_table(indices[1]))),
        look_up(from[2], load_table(indices[2])));
}

/* Writes 1 to 4 planes of V bytes, interleaved. */
INLINE void store_woven(uint8_t *to, const Vector *planes, int count) {
    static const uint8_t indices[3][3][16] = {THREE(FROM_PLANE, 0), THREE(FROM_PLANE, 1),
                                              THREE(FROM_PLANE, 2)};
    if (count == 1) {
        store(to, planes[0]);
    } else if (count == 2) {
        store_wide(to, zip8(planes[0], planes[1]));
    } else if (count == 3) {
        UNROLL(3)
        for (int piece = 0; piece < 3; piece++)
            store_lanes(to + 16 * piece, 48, pick_of_three(planes, indices[piece]));
    } else {
        const Wide even = in_order(zip8(planes[0], planes[2])), odd = in_order(zip8(planes[1], planes[3]));
        store_wide(to, zip8(even.low, odd.low));
        store_wide(to + 2 * V, zip8(even.high, odd.high));
    }
}

/* Gives the even or the odd bytes of `a` and then of `b`. */
INLINE Vector alternate_bytes(Vector a, Vector b, int odd) {
    return odd ? narrow_in_order(shift_right_u16(a, 8), shift_right_u16(b, 8))
               : narrow_in_order(and_bits(a, splat16(255)), and_bits(b, splat16(255)));
}

/* Reads 2 to 4 planes of V bytes that are interleaved. */
INLINE void load_woven(const uint8_t *from, Vector *planes, int count) {
    static const uint8_t indices[3][3][16] = {THREE(FROM_PIECE, 0), THREE(FROM_PIECE, 1),
                                              THREE(FROM_PIECE, 2)};
    if (count != 3) {
        UNROLL(4)
        for (int plane = 0; plane < count; plane++) {
            const Vector first = alternate_bytes(load(from), load(from + V), plane % 2);
            planes[plane] =
                count == 2
                    ? first
                    : alternate_bytes(first,
                                      alternate_bytes(load(from + 2 * V), load(from + 3 * V), plane % 2),
                                      plane / 2);
        }
    } else {
        const Vector pieces[3] = {load_lanes(from, 48), load_lanes(from + 16, 48), load_lanes(from + 32, 48)};
        UNROLL(3)
        for (int plane = 0; plane < 3; plane++)
            planes[plane] = pick_of_three(pieces, indices[plane]);
    }
}
#endif

#endif
