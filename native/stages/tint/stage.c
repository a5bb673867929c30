#include "stages/tint/tint.h"

void picosr_tint_scalar(const picosr_stage *stage) { picosr_tint_row(stage); }

int picosr_tint_stage(picosr_stage *stage) {
    const int scale = stage->sizes[0], rows = scale * scale;
    picosr_declare(stage, 5, 3, PICOSR_DETAIL(rows));
    stage->takes[2] = PICOSR_DETAIL(rows);
    stage->takes[3] = stage->takes[4] = PICOSR_DETAIL(rows + 1);
    stage->run = PICOSR_CHOOSE(picosr_tint, stage->level);
    return scale >= 1 && scale <= PICOSR_MAX_SCALE && stage->sizes[1] <= 1;
}
