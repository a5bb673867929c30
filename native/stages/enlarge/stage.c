#include "stages/arithmetic.h"
#include "stages/enlarge/enlarge.h"

INLINE void enlarge_rows(const picosr_stage *stage, int crisp) {
    const int scale = stage->makes, count = 4 + crisp, width = stage->width;
    const int16_t *detail = picosr_own_detail(stage);
    uint16_t *columns = (uint16_t *)stage->memory + 2;
    for (int j = 0; j < scale; j++) {
        /* The pass down the columns is exact, in 64ths. */
        const int top = picosr_first_tap(crisp, scale, j);
        const uint8_t *rows[PICOSR_FILTER_TAPS];
        for (int k = 0; k < count; k++)
            rows[k] = picosr_input(stage, 0, top + k - 2) - 2;
        weigh_rows(columns - 2, rows, picosr_filter(crisp, scale, j) + top, count, width + 4);
        /* The pass along the row rounds each product to 32nds. */
        for (int i = 0; i < scale; i++, detail += stage->length) {
            const int left = picosr_first_tap(crisp, scale, i);
            const uint16_t *first = columns + left - 2;
            int8_t taps[PICOSR_FILTER_TAPS]; /* A copy stays in registers, though pixels are written. */
            memcpy(taps, picosr_filter(crisp, scale, i) + left, (size_t)count);
            uint8_t *out = picosr_output(stage, 0, j) + i;
            for (int x = 0; x < width; x++, out += scale) {
                int sum = detail[x];
                UNROLL(5)
                for (int k = 0; k < count; k++)
                    sum += scaled(first[x + k], taps[k], 7);
                *out = to_pixel(sum);
            }
        }
    }
}

void picosr_enlarge_scalar(const picosr_stage *stage) {
    if (stage->sizes[1])
        enlarge_rows(stage, 1);
    else
        enlarge_rows(stage, 0);
}

int picosr_enlarge_stage(picosr_stage *stage) {
    const int scale = stage->sizes[0];
    picosr_declare(stage, 2, 1, scale);
    stage->takes[1] = PICOSR_DETAIL(scale * scale * (stage->sizes[2] + 1 + stage->sizes[3]));
    stage->border = stage->margin = 2;
    stage->memory_size = (stage->length + PICOSR_BLOCK) * sizeof(int16_t);
    stage->run = PICOSR_CHOOSE(picosr_enlarge, stage->level);
    return scale >= 1 && scale <= PICOSR_MAX_SCALE;
}
