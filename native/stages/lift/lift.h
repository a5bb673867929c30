/* Carries the change that was made to a halved plane up to the plane itself. The stage reads the plane, and
 * then its halved copy before and after the change. It has no sizes and no data.
 *
 * The change is enlarged by a cubic whose weights, in 32nds, are -2, 27, 8 and -1 from the far side of the
 * nearest sample. The compiler vectorises these loops, so every instruction set's version is this one
 * definition. */
#ifndef PICOSR_LIFT_H
#define PICOSR_LIFT_H

#include "engine/stage.h"

static inline int16_t lift_taps(int behind, int nearest, int next, int beyond) {
    return (int16_t)(27 * nearest + 8 * next - 2 * behind - beyond);
}

/* Gives a block of the change between two rows, in halves of a level, so that the sums across fit int16. */
static inline void lift_down(const uint8_t *const *before, const uint8_t *const *after, ptrdiff_t at,
                             int16_t *restrict columns) {
    int16_t changes[4][PICOSR_BLOCK];
    for (int k = 0; k < 4; k++)
        for (int x = 0; x < PICOSR_BLOCK; x++)
            changes[k][x] = (int16_t)(after[k][at + x] - before[k][at + x]);
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        const int16_t sum = lift_taps(changes[0][x], changes[1][x], changes[2][x], changes[3][x]);
        columns[x] = (int16_t)((uint16_t)(sum + 16384 + 8 - (sum < 0)) / 16 - 1024);
    }
}

static inline void lift_across(const int16_t *restrict columns, const uint8_t *restrict plane,
                               uint8_t *restrict out) {
    int16_t sums[PICOSR_BLOCK];
    for (int x = 0; x < PICOSR_BLOCK / 2; x++) {
        sums[2 * x] = lift_taps(columns[x + 3], columns[x + 2], columns[x + 1], columns[x]);
        sums[2 * x + 1] = lift_taps(columns[x + 1], columns[x + 2], columns[x + 3], columns[x + 4]);
    }
    for (int x = 0; x < PICOSR_BLOCK; x++) { /* Ties go away from zero, which leaves no bias. */
        const int16_t level =
            (int16_t)(plane[x] + (uint16_t)(sums[x] + 32768 + 32 - (sums[x] < 0)) / 64 - 512);
        out[x] = (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
    }
}

static inline void picosr_lift_row(const picosr_stage *stage) {
    const uint8_t *before[4], *after[4], *plane = picosr_input(stage, 0, 0);
    int16_t *columns = stage->memory;
    uint8_t *out = picosr_output(stage, 0, 0);
    for (int k = 0; k < 4; k++) {
        const int row = stage->y / 2 + (stage->y % 2 ? k - 1 : 1 - k);
        before[k] = picosr_plane_row(stage->in[1], row) - 2,
        after[k] = picosr_plane_row(stage->in[2], row) - 2;
    }
    for (int x = 0; x < (stage->width + 1) / 2 + 4; x += PICOSR_BLOCK)
        lift_down(before, after, x, columns + x);
    for (int x = 0; x < stage->width; x += PICOSR_BLOCK)
        lift_across(columns + x / 2, plane + x, out + x);
}

PICOSR_VERSIONS(picosr_stage_work, picosr_lift);

#endif
