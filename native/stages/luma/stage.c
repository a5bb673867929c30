#include "stages/arithmetic.h"
#include "stages/luma/luma.h"

void picosr_luma_scalar(const picosr_stage *stage) {
    static const int weights[3] = {PICOSR_RED, PICOSR_GREEN, PICOSR_BLUE};
    uint8_t *out = picosr_output(stage, 0, 0);
    for (int at = 0; at < stage->length; at += PICOSR_BLOCK) {
        uint16_t sums[PICOSR_BLOCK] = {0};
        for (int c = 0; c < 3; c++)
            add_multiples(sums, picosr_input(stage, c, 0) + at, 0, weights[c], PICOSR_BLOCK);
        for (int x = 0; x < PICOSR_BLOCK; x++)
            out[at + x] = (uint8_t)((sums[x] + 64) >> 7);
    }
}

int picosr_luma_stage(picosr_stage *stage) {
    picosr_declare(stage, 3, 1, 1);
    stage->run = PICOSR_CHOOSE(picosr_luma, stage->level);
    return 1;
}
