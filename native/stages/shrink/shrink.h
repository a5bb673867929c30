/* Halves a plane, with a filter of six taps each way. The stage has no sizes and no data.
 *
 * The filter leaves a ramp as it is, lets through little that would alias, and keeps white noise nearly
 * white. The compiler vectorises these loops, so every instruction set's version is this one definition. */
#ifndef PICOSR_SHRINK_H
#define PICOSR_SHRINK_H

#include "engine/stage.h"

/* Each argument is the sum of two taps that share a weight. The weights are in 32nds. */
static inline int16_t shrink_taps(int outer, int middle, int inner) {
    return (int16_t)(15 * inner + 3 * middle - 2 * outer);
}

/* Gives a block of columns, in halves of a level, so that the sums across fit int16 too. */
static inline void shrink_down(const uint8_t *const *rows, ptrdiff_t at, int16_t *restrict columns) {
    const uint8_t *a = rows[0] + at, *b = rows[1] + at, *c = rows[2] + at, *d = rows[3] + at,
                  *e = rows[4] + at, *f = rows[5] + at;
    for (int x = 0; x < PICOSR_BLOCK; x++)
        columns[x] =
            (int16_t)((uint16_t)(shrink_taps(a[x] + f[x], b[x] + e[x], c[x] + d[x]) + 2056) / 16 - 128);
}

static inline void shrink_across(const int16_t *restrict columns, uint8_t *restrict out) {
    int16_t even[PICOSR_BLOCK + 2], odd[PICOSR_BLOCK + 2];
    for (int x = 0; x < PICOSR_BLOCK + 2; x++)
        even[x] = columns[2 * x], odd[x] = columns[2 * x + 1];
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        const int16_t sum = shrink_taps(even[x] + odd[x + 2], odd[x] + even[x + 2], even[x + 1] + odd[x + 1]);
        /* A tie goes to the even level, or each halving would make the picture lighter. */
        const int16_t kept = sum < 0 ? 0 : sum > 64 * 255 ? 64 * 255 : sum;
        out[x] = (uint8_t)((kept + 31 + (kept >> 6 & 1)) >> 6);
    }
}

static inline void picosr_shrink_row(const picosr_stage *stage) {
    const uint8_t *rows[6];
    int16_t *columns = stage->memory;
    uint8_t *out = picosr_output(stage, 0, 0);
    for (int k = 0; k < 6; k++)
        rows[k] = picosr_plane_row(stage->in[0], 2 * stage->y + k - 2) - 2;
    for (int x = 0; x < 2 * stage->width + 4; x += PICOSR_BLOCK)
        shrink_down(rows, x, columns + x);
    for (int x = 0; x < stage->width; x += PICOSR_BLOCK)
        shrink_across(columns + 2 * x, out + x);
}

PICOSR_VERSIONS(picosr_stage_work, picosr_shrink);

#endif
