/* Fills in a mosaic's colours. It reads the four planes of RGGB cells and eight rows of detail, ordered by
 * site of the cell and then by missing colour. It writes red, green and blue.
 *
 * A missing sample is the mean of its nearest ones, plus its detail, plus half of what the pixel's own sample
 * exceeds its four neighbours two pixels away by.
 *
 * If the stage's one size is 1, the stage reads twelve rows of detail, by site and then by colour, and a
 * measured sample gets its own detail too. */
#ifndef PICOSR_FILL_H
#define PICOSR_FILL_H

#include "engine/stage.h"

/* Finds the samples at each row and column, from -2 to 3, of the cells' top-left corners. */
static inline void picosr_find_sites(const picosr_stage *stage, const uint8_t *sites[6][6]) {
    for (int y = 0; y < 6; y++)
        for (int x = 0; x < 6; x++)
            sites[y][x] = x < 2 ? picosr_input(stage, y % 2 * 2 + x, y / 2 - 1) - 1 : sites[y][x - 2] + 1;
}

PICOSR_VERSIONS(picosr_stage_work, picosr_fill);

#endif
