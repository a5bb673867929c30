/* Finds how colour follows luma. Along an edge between two colours, Cb and Cr are straight-line functions of
 * luma, so luma's sharp edge can stand in for their blurred one. A network of tables cannot learn that
 * product, so this stage and the tint stage supply it.
 *
 * The stage reads Y, Cb and Cr. It writes the slopes of Cb and Cr against Y, in 64ths and plus 128, and then
 * an edge plane for each: 128 plus twice the slope times what Y exceeds its blurred value by. A slope is the
 * least-squares fit of the colour's gradients to luma's, over a 3x3 window with binomial weights.
 *
 * The compiler vectorises these loops, so every instruction set's version is this one definition. */
#ifndef PICOSR_GUIDE_H
#define PICOSR_GUIDE_H

#include "engine/stage.h"
#include "simd/inline.h"

/* The damping is added to luma's sum of squares, so that noise in a flat area gives no slope. */
enum { PICOSR_GUIDE_DAMPING = 320, PICOSR_SLOPE_BITS = 7 };

/* The stage's memory is a ring of three rows. Each has the products of luma's gradient with that of each
 * plane, from one pixel left of the row. */
static inline int32_t *guide_products(const picosr_stage *stage, int dy, int plane) {
    return (int32_t *)stage->memory +
           (ptrdiff_t)((stage->done + dy + 1) % 3 * 3 + plane) * (stage->length + PICOSR_BLOCK);
}

static inline void multiply_gradients(const uint8_t *const luma[3], const uint8_t *const plane[3], int n,
                                      int32_t *restrict out) {
    const uint8_t *above = plane[0], *row = plane[1], *below = plane[2];
    const uint8_t *luma_above = luma[0], *luma_row = luma[1], *luma_below = luma[2];
    for (int x = 0; x < n; x++)
        out[x] = (int16_t)(row[x + 1] - row[x - 1]) * (int16_t)(luma_row[x + 1] - luma_row[x - 1]) +
                 (int16_t)(below[x] - above[x]) * (int16_t)(luma_below[x] - luma_above[x]);
}

static inline void sum_products(const picosr_stage *stage, int plane, int at, int32_t *restrict sums) {
    const int32_t *above = guide_products(stage, -1, plane) + at, *row = guide_products(stage, 0, plane) + at,
                  *below = guide_products(stage, 1, plane) + at;
    for (int x = 0; x < PICOSR_BLOCK; x++)
        sums[x] = above[x] + below[x] + above[x + 2] + below[x + 2] +
                  2 * (row[x] + row[x + 2] + above[x + 1] + below[x + 1] + 2 * row[x + 1]);
}

/* A sum is within 2^21, so nothing overflows. Dividing bit by bit vectorises, and saturates at 127. */
static inline void guide_block(const int32_t *restrict sums, const int32_t *restrict squares,
                               const int16_t *restrict peaks, uint8_t *restrict slopes,
                               uint8_t *restrict edges) {
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        int32_t rest = 64 * (sums[x] < 0 ? -sums[x] : sums[x]), slope = 0;
        UNROLL(7)
        for (int bit = PICOSR_SLOPE_BITS - 1; bit >= 0; bit--) {
            const int32_t part = (squares[x] + PICOSR_GUIDE_DAMPING) << bit, fits = -(rest >= part);
            rest -= part & fits;
            slope = 2 * slope - fits;
        }
        slope = sums[x] < 0 ? -slope : slope;
        slopes[x] = (uint8_t)(slope + 128);
        edges[x] = (uint8_t)picosr_clamp(128 + picosr_shift_rounded(slope * peaks[x], 9), 0, 255);
    }
}

static inline void picosr_guide_row(const picosr_stage *stage) {
    const uint8_t *rows[3][3];
    for (int dy = stage->done ? 1 : -1; dy <= 1; dy++)
        for (int plane = 0; plane < 3; plane++) {
            for (int i = 0; i < 3; i++)
                rows[plane][i] = picosr_input(stage, plane, dy + i - 1) - 1;
            multiply_gradients(rows[0], rows[plane], picosr_blocks(stage->width + 2),
                               guide_products(stage, dy, plane));
        }
    const uint8_t *above = picosr_input(stage, 0, -1), *row = picosr_input(stage, 0, 0),
                  *below = picosr_input(stage, 0, 1);
    uint8_t *out[4];
    for (int i = 0; i < 4; i++)
        out[i] = picosr_output(stage, i, 0);
    for (int at = 0; at < stage->width; at += PICOSR_BLOCK) {
        int32_t squares[PICOSR_BLOCK], sums[PICOSR_BLOCK];
        int16_t peaks[PICOSR_BLOCK]; /* What luma exceeds its binomial mean by, in 16ths. */
        const uint8_t *a = above + at, *r = row + at, *b = below + at;
        for (int x = 0; x < PICOSR_BLOCK; x++)
            peaks[x] = (int16_t)(12 * r[x] - 2 * (r[x - 1] + r[x + 1] + a[x] + b[x]) - a[x - 1] - a[x + 1] -
                                 b[x - 1] - b[x + 1]);
        sum_products(stage, 0, at, squares);
        for (int c = 0; c < 2; c++) {
            sum_products(stage, 1 + c, at, sums);
            guide_block(sums, squares, peaks, out[c] + at, out[2 + c] + at);
        }
    }
}

PICOSR_VERSIONS(picosr_stage_work, picosr_guide);

#endif
