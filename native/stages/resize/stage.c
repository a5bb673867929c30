/* Interpolates a plane of 2x2 cells to blocks of zoom x zoom pixels, adds a network's detail, and rounds
 * once. The stage's one size is the zoom: 2 for x1, 3 for x1.5 and 4 for x2. It reads the plane and zoom *
 * zoom rows of detail, one for each pixel of a block.
 *
 * The stage's data is the filter, [zoom][6], in 64ths: the weights that each row or column of a block gives
 * to the pixels from two before the cell to two after it. No sum exceeds 255 * (6 * 128)^2, which fits int32.
 */
#include "stages/arithmetic.h"

enum { RESIZE_TAPS = 6 };

static void resize_cells(const picosr_stage *stage) {
    const int zoom = stage->makes, width = stage->width;
    const int16_t *detail = (const int16_t *)picosr_input(stage, 1, 0);
    int32_t *columns = stage->memory;
    for (int j = 0; j < zoom; j++) {
        memset(columns, 0, (size_t)(2 * width + 4) * sizeof *columns);
        for (int k = 0; k < RESIZE_TAPS; k++) {
            const uint8_t *row = picosr_input(stage, 0, k - 2) - 2;
            for (int x = 0, weight = stage->data[j * RESIZE_TAPS + k]; x < 2 * width + 4; x++)
                columns[x] += weight * row[x];
        }
        for (int i = 0; i < zoom; i++, detail += stage->length) {
            uint8_t *out = picosr_output(stage, 0, j) + i;
            for (int x = 0; x < width; x++) {
                int32_t sum = 0;
                for (int k = 0; k < RESIZE_TAPS; k++)
                    sum += stage->data[i * RESIZE_TAPS + k] * columns[2 * x + k];
                out[x * zoom] = to_pixel(picosr_floor_shift(sum, 7) + detail[x]);
            }
        }
    }
}

int picosr_resize_stage(picosr_stage *stage) {
    const int zoom = stage->sizes[0];
    picosr_declare(stage, 2, 1, zoom);
    stage->takes[0] = 2, stage->takes[1] = PICOSR_DETAIL(zoom * zoom);
    stage->border = stage->margin = 1;
    stage->memory_size = (2 * (uint64_t)stage->length + 4) * sizeof(int32_t);
    stage->run = resize_cells;
    return zoom >= 2 && zoom <= PICOSR_MAX_SCALE && stage->data_size == (uint32_t)zoom * RESIZE_TAPS;
}
