#include "stages/guide/guide.h"

void picosr_guide_scalar(const picosr_stage *stage) { picosr_guide_row(stage); }

int picosr_guide_stage(picosr_stage *stage) {
    picosr_declare(stage, 3, 4, 1);
    stage->border = stage->margin = 2;
    stage->memory_size = 9 * ((uint64_t)stage->length + PICOSR_BLOCK) * sizeof(int32_t);
    stage->run = PICOSR_CHOOSE(picosr_guide, stage->level);
    return 1;
}
