#include "stages/arithmetic.h"
#include "stages/luma/luma.h"

void picosr_luma_scalar(const picosr_stage *stage) {
    static const int8_t weights[3] = {PICOSR_RED, PICOSR_GREEN, PICOSR_BLUE};
    uint8_t *out = picosr_output(stage, 0, 0);
    for (int at = 0; at < stage->length; at += PICOSR_BLOCK) {
        const uint8_t *rows[3];
        uint16_t sums[PICOSR_BLOCK];
        for (int c = 0; c < 3; c++)
            rows[c] = picosr_input(stage, c, 0) + at;
        weigh_rows(sums, rows, weights, 3, PICOSR_BLOCK);
        for (int x = 0; x < PICOSR_BLOCK; x++)
            out[at + x] = (uint8_t)((sums[x] + 64) >> 7);
    }
}

int picosr_luma_stage(picosr_stage *stage) {
    picosr_declare(stage, 3, 1, 1);
    stage->run = PICOSR_CHOOSE(picosr_luma, stage->level);
    return 1;
}
