/* Interpolates a plane of 2x2 cells to blocks of zoom x zoom pixels, adds a network's detail, and rounds
 * once. The stage's one size is the zoom: 2 for x1, 3 for x1.5 and 4 for x2. It reads the plane and zoom *
 * zoom rows of detail, one for each pixel of a block.
 *
 * The stage's data is the filter, [zoom][6], in 64ths: the weights that each row or column of a block gives
 * to the pixels from two before the cell to two after it. No sum exceeds 255 * (6 * 128)^2, which fits int32.
 */
#ifndef PICOSR_RESIZE_H
#define PICOSR_RESIZE_H

#include "engine/stage.h"

enum { PICOSR_RESIZE_TAPS = 6 };

/* The vector versions sum columns in 16 bits, so they take only filters whose sums fit there. */
PICOSR_VERSIONS(picosr_stage_work, picosr_resize);

#endif
