/* Enlarges a plane by cubic interpolation, adds a network's detail, and rounds once. Its one size is the
 * scale. It reads the plane and scale * scale rows of detail, one for each pixel of a block. */
#ifndef PICOSR_ENLARGE_H
#define PICOSR_ENLARGE_H

#include "engine/stage.h"

/* Keys' kernel with a = -0.5, in 64ths, rounded so that each phase sums to 64 and keeps its centre. */
static inline const int8_t *picosr_cubic(int scale, int phase) {
    static const int8_t taps[4][4][4] = {
        {{0, 64, 0, 0}},
        {{-2, 15, 56, -5}, {-5, 56, 15, -2}},
        {{-2, 21, 49, -4}, {0, 64, 0, 0}, {-4, 49, 21, -2}},
        {{-3, 25, 47, -5}, {0, 5, 62, -3}, {-3, 62, 5, 0}, {-5, 47, 25, -3}},
    };
    return taps[scale - 1][phase];
}

/* Where the first of those four taps lies, from the input pixel. */
static inline int picosr_first_tap(int scale, int phase) { return 2 * phase + 1 < scale ? -2 : -1; }

PICOSR_VERSIONS(picosr_stage_work, picosr_enlarge);

#endif
