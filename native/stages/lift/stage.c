#include "stages/lift/lift.h"

void picosr_lift_scalar(const picosr_stage *stage) { picosr_lift_row(stage); }

int picosr_lift_stage(picosr_stage *stage) {
    picosr_declare(stage, 3, 1, 1);
    stage->coarser = 1 << 1 | 1 << 2;
    stage->border = stage->margin = 2;
    stage->memory_size = ((uint64_t)stage->length / 2 + 2 * PICOSR_BLOCK) * sizeof(int16_t);
    stage->run = PICOSR_CHOOSE(picosr_lift, stage->level);
    return 1;
}
