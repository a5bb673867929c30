/* Looks up the twelve samples of an RGGB cell from its four. It reads four planes, and writes red, green and
 * blue.
 *
 * The stage's data is a 4-D table of [17^4][3][2][2]. An entry is added to the cell's own sample of that
 * colour, which for green is the one in the same row. */
#include "stages/lut/lut.h"

enum { CELL_INTERVAL = 4, CELL_VALUES = 12 };

static void look_up_cells(const picosr_stage *stage) {
    const uint8_t *in[4];
    uint8_t *out[3][2];
    for (int site = 0; site < 4; site++)
        in[site] = picosr_input(stage, site, 0);
    for (int i = 0; i < 6; i++)
        out[i / 2][i % 2] = picosr_output(stage, i / 2, i % 2);
    for (int x = 0; x < stage->width; x++) {
        const uint8_t cell[4] = {in[0][x], in[1][x], in[2][x], in[3][x]};
        int32_t sums[CELL_VALUES];
        picosr_lut_look_up(stage->data, CELL_INTERVAL, CELL_VALUES, cell, sums);
        for (int colour = 0; colour < 3; colour++)
            for (int site = 0; site < 4; site++) {
                const int row = site >> 1, own = cell[colour == 1 ? 1 + row : colour ? 3 : 0];
                const int32_t sum = sums[4 * colour + site] + (own << CELL_INTERVAL);
                out[colour][row][2 * x + (site & 1)] = picosr_lut_round(sum, 1 << CELL_INTERVAL);
            }
    }
}

int picosr_cells_stage(picosr_stage *stage) {
    picosr_declare(stage, 4, 3, 2);
    stage->run = look_up_cells;
    return stage->data_size == (uint32_t)picosr_lut_rows(CELL_INTERVAL) * CELL_VALUES;
}
