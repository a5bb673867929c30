#include "stages/colour/colour.h"

void picosr_colour_scalar(const picosr_stage *stage) { picosr_colour_row(stage); }

int picosr_colour_stage(picosr_stage *stage) {
    const int step = stage->sizes[0], rgb = step == PICOSR_COLOUR_RGB;
    picosr_declare(stage, rgb ? 6 : 3, rgb ? 3 : 2, 1);
    if (step != PICOSR_COLOUR_SPLIT) {
        stage->takes[2] = PICOSR_DETAIL(2);
        stage->margin = 1;
    }
    stage->run = PICOSR_CHOOSE(picosr_colour, stage->level);
    return rgb ? stage->data_size == 2 && picosr_colour_share(stage) <= 256 : step <= PICOSR_COLOUR_CHROMA;
}
