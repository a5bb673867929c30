/* Makes luma from red, green and blue. It has no sizes and no data. */
#ifndef PICOSR_LUMA_H
#define PICOSR_LUMA_H

#include "engine/stage.h"

enum { PICOSR_RED = 38, PICOSR_GREEN = 75, PICOSR_BLUE = 15 }; /* The weights are in 128ths. */

PICOSR_VERSIONS(picosr_stage_work, picosr_luma);

#endif
