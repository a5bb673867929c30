#include "stages/arithmetic.h"
#include "stages/enlarge/enlarge.h"

void picosr_enlarge_scalar(const picosr_stage *stage) {
    const int scale = stage->makes, width = stage->width;
    const int16_t *detail = (const int16_t *)picosr_input(stage, 1, 0);
    uint16_t *columns = (uint16_t *)stage->memory + 2;
    for (int j = 0; j < scale; j++) {
        /* The pass down the columns is exact, in 64ths. */
        const uint8_t *rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] = picosr_input(stage, 0, picosr_first_tap(scale, j) + k) - 2;
        weigh_rows(columns - 2, rows, picosr_cubic(scale, j), 4, width + 4);
        /* The pass along the row rounds each product to 32nds. */
        for (int i = 0; i < scale; i++, detail += stage->length) {
            const uint16_t *first = columns + picosr_first_tap(scale, i);
            int8_t taps[4]; /* A copy stays in registers, though pixels are written. */
            memcpy(taps, picosr_cubic(scale, i), sizeof taps);
            uint8_t *out = picosr_output(stage, 0, j) + i;
            for (int x = 0; x < width; x++, out += scale) {
                int sum = detail[x];
                UNROLL(4)
                for (int k = 0; k < 4; k++)
                    sum += scaled(first[x + k], taps[k], 7);
                *out = to_pixel(sum);
            }
        }
    }
}

int picosr_enlarge_stage(picosr_stage *stage) {
    const int scale = stage->sizes[0];
    picosr_declare(stage, 2, 1, scale);
    stage->takes[1] = PICOSR_DETAIL(scale * scale);
    stage->border = stage->margin = 2;
    stage->memory_size = (stage->length + PICOSR_BLOCK) * sizeof(int16_t);
    stage->run = PICOSR_CHOOSE(picosr_enlarge, stage->level);
    return scale >= 1 && scale <= PICOSR_MAX_SCALE;
}
