#include "stages/arithmetic.h"
#include "stages/fill/fill.h"

void picosr_fill_scalar(const picosr_stage *stage) {
    const int16_t *detail = (const int16_t *)picosr_input(stage, 4, 0);
    const uint8_t *sites[6][6];
    const int corrects = stage->sizes[0];
    picosr_find_sites(stage, sites);
    for (int site = 0; site < 4; site++, detail += (2 + corrects) * stage->length) {
        const int row = site >> 1, column = site & 1, own = row + column;
        const uint8_t **near[5];
        uint8_t *out[3];
        for (int dy = 0; dy < 5; dy++)
            near[dy] = sites[row + dy] + column;
        for (int c = 0; c < 3; c++)
            out[c] = picosr_output(stage, c, row) + column;
        for (int x = 0; x < stage->width; x++) {
            const int centre = near[2][2][x],
                      around = near[0][2][x] + near[4][2][x] + near[2][0][x] + near[2][4][x];
            const int across = near[2][1][x] + near[2][3][x], down = near[1][2][x] + near[3][2][x];
            int quarters[3]; /* Each colour's mean of the nearest samples, times four. */
            if (own == 1) {
                quarters[2 * row] = across << 1;
                quarters[2 - 2 * row] = down << 1;
            } else {
                quarters[1] = across + down;
                quarters[2 - own] = near[1][1][x] + near[1][3][x] + near[3][1][x] + near[3][3][x];
            }
            out[own][2 * x] = to_pixel((centre << 5) + (corrects ? detail[own * stage->length + x] : 0));
            for (int i = 0; i < 2; i++) {
                const int c = i + (i >= own);
                out[c][2 * x] = to_pixel((quarters[c] << 3) + (centre << 4) - (around << 2) +
                                         detail[(corrects ? c : i) * stage->length + x]);
            }
        }
    }
}

int picosr_fill_stage(picosr_stage *stage) {
    picosr_declare(stage, 5, 3, 2);
    stage->takes[4] = PICOSR_DETAIL(stage->sizes[0] ? 12 : 8);
    stage->border = stage->margin = 1;
    stage->run = PICOSR_CHOOSE(picosr_fill, stage->level);
    return stage->sizes[0] <= 1;
}
