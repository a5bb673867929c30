#include "stages/shrink/shrink.h"

void picosr_shrink_scalar(const picosr_stage *stage) { picosr_shrink_row(stage); }

int picosr_shrink_stage(picosr_stage *stage) {
    picosr_declare(stage, 1, 1, 1);
    stage->finer = 1;
    stage->border = stage->margin = 3;
    stage->memory_size = (2 * (uint64_t)stage->length + PICOSR_BLOCK) * sizeof(int16_t);
    stage->run = PICOSR_CHOOSE(picosr_shrink, stage->level);
    return 1;
}
