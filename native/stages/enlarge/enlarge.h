/* Enlarges a plane by interpolation, adds a network's detail, and rounds once. It reads the plane and
 * scale * scale rows of detail, one for each pixel of a block.
 *
 * The stage's first sizes are the scale, and whether the filter is the crisp one. Where a network gives each
 * colour its own detail, the next two are the number of colours whose rows come before and after this
 * plane's. */
#ifndef PICOSR_ENLARGE_H
#define PICOSR_ENLARGE_H

#include "engine/stage.h"

enum { PICOSR_FILTER_TAPS = 5 };

/* Gives a phase's weights for the pixels from two before the input pixel to two after it. The weights are in
 * 64ths, and sum to 64. The plain filter is Keys' cubic with a = -0.5. The crisp one is fitted to the colour
 * planes of shrunk photos, which get no detail from the network. */
static inline const int8_t *picosr_filter(int crisp, int scale, int phase) {
    static const int8_t taps[2][4][4][PICOSR_FILTER_TAPS] = {
        {
            {{0, 0, 64, 0, 0}},
            {{-2, 15, 56, -5, 0}, {0, -5, 56, 15, -2}},
            {{-2, 21, 49, -4, 0}, {0, 0, 64, 0, 0}, {0, -4, 49, 21, -2}},
            {{-3, 25, 47, -5, 0}, {0, 5, 62, -3, 0}, {0, -3, 62, 5, 0}, {0, -5, 47, 25, -3}},
        },
        {
            {{0, 0, 64, 0, 0}},
            {{-3, 15, 61, -12, 3}, {3, -12, 61, 15, -3}},
            {{-3, 21, 55, -12, 3}, {2, -5, 70, -5, 2}, {3, -12, 55, 21, -3}},
            {{-4, 25, 52, -12, 3}, {0, 3, 68, -9, 2}, {2, -9, 68, 3, 0}, {3, -12, 52, 25, -4}},
        },
    };
    return taps[crisp][scale - 1][phase];
}

/* The plain filter needs only four of its taps. Gives the first tap that a phase uses. */
static inline int picosr_first_tap(int crisp, int scale, int phase) {
    return !crisp && 2 * phase + 1 >= scale;
}

static inline const int16_t *picosr_own_detail(const picosr_stage *stage) {
    return (const int16_t *)picosr_input(stage, 1, 0) +
           (ptrdiff_t)stage->sizes[2] * stage->makes * stage->makes * stage->length;
}

PICOSR_VERSIONS(picosr_stage_work, picosr_enlarge);

#endif
