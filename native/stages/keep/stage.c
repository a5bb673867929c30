/* Puts a mosaic's measured samples back into estimates of its colours. It reads the four planes of RGGB
 * cells, and then four estimates at the mosaic's size: red, two of green, which it averages, and blue. */
#include "engine/stage.h"

static void keep_measured(const picosr_stage *stage) {
    const int width = stage->width;
    for (int row = 0; row < 2; row++) {
        for (int c = 0; c < 3; c++) {
            const uint8_t *a = picosr_input(stage, 4 + c + (c > 1), row),
                          *b = picosr_input(stage, 4 + c + (c > 0), row);
            uint8_t *restrict out = picosr_output(stage, c, row);
            for (int x = 0; x < 2 * width; x++)
                out[x] = (uint8_t)((a[x] + b[x] + 1) >> 1);
        }
        for (int column = 0; column < 2; column++) {
            const uint8_t *measured = picosr_input(stage, 2 * row + column, 0);
            uint8_t *out = picosr_output(stage, row + column, row) + column;
            for (int x = 0; x < width; x++)
                out[2 * x] = measured[x];
        }
    }
}

int picosr_keep_stage(picosr_stage *stage) {
    picosr_declare(stage, 8, 3, 2);
    for (int i = 4; i < 8; i++)
        stage->takes[i] = 2;
    stage->run = keep_measured;
    return 1;
}
