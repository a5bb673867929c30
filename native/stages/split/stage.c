/* Splits a plane of 2x2 cells into four planes, one for each site of the cell, row by row. A network can then
 * read the picture at half its size. The stage has no sizes and no data. */
#include "engine/stage.h"
#include "engine/weave.h"

static void split_cells(const picosr_stage *stage) {
    for (int dy = 0; dy < 2; dy++) {
        const picosr_woven row = {(uint8_t *)picosr_input(stage, 0, dy), 2, 1, 2, stage->length};
        uint8_t *const sites[2] = {picosr_output(stage, 2 * dy, 0), picosr_output(stage, 2 * dy + 1, 0)};
        PICOSR_CHOOSE(picosr_unweave, stage->level)(row, sites);
    }
}

int picosr_split_stage(picosr_stage *stage) {
    picosr_declare(stage, 1, 4, 1);
    stage->takes[0] = 2;
    stage->run = split_cells;
    return 1;
}
