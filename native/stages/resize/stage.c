#include "stages/arithmetic.h"
#include "stages/resize/resize.h"

void picosr_resize_scalar(const picosr_stage *stage) {
    const int zoom = stage->makes, width = stage->width;
    const int16_t *detail = (const int16_t *)picosr_input(stage, 1, 0);
    int32_t *columns = stage->memory;
    for (int j = 0; j < zoom; j++) {
        memset(columns, 0, (size_t)(2 * width + 4) * sizeof *columns);
        for (int k = 0; k < PICOSR_RESIZE_TAPS; k++) {
            const uint8_t *row = picosr_input(stage, 0, k - 2) - 2;
            for (int x = 0, weight = stage->data[j * PICOSR_RESIZE_TAPS + k]; x < 2 * width + 4; x++)
                columns[x] += weight * row[x];
        }
        for (int i = 0; i < zoom; i++, detail += stage->length) {
            uint8_t *out = picosr_output(stage, 0, j) + i;
            for (int x = 0; x < width; x++) {
                int32_t sum = 0;
                for (int k = 0; k < PICOSR_RESIZE_TAPS; k++)
                    sum += stage->data[i * PICOSR_RESIZE_TAPS + k] * columns[2 * x + k];
                out[x * zoom] = to_pixel(picosr_floor_shift(sum, 7) + detail[x]);
            }
        }
    }
}

/* Whether no weight exceeds 64 and no row's weights together exceed 128, whatever their signs. */
static int fits_words(const int8_t *filter, int zoom) {
    int fits = 1;
    for (int i = 0; i < zoom; i++)
        for (int k = 0, total = 0; k < PICOSR_RESIZE_TAPS; k++, filter++) {
            total += picosr_distance(*filter, 0);
            fits &= picosr_distance(*filter, 0) <= 64 && total <= 128;
        }
    return fits;
}

int picosr_resize_stage(picosr_stage *stage) {
    const int zoom = stage->sizes[0];
    picosr_declare(stage, 2, 1, zoom);
    stage->takes[0] = 2, stage->takes[1] = PICOSR_DETAIL(zoom * zoom);
    stage->border = stage->margin = 1;
    stage->memory_size = (2 * (uint64_t)stage->length + 4) * sizeof(int32_t);
    if (zoom < 2 || zoom > PICOSR_MAX_SCALE || stage->data_size != (uint32_t)zoom * PICOSR_RESIZE_TAPS)
        return 0;
    stage->run =
        fits_words(stage->data, zoom) ? PICOSR_CHOOSE(picosr_resize, stage->level) : picosr_resize_scalar;
    return 1;
}
