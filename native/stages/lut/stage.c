/* The definition of a stage of 4-D tables, which also runs wherever the tables have not been prepared. */
#include "stages/lut/prepared.h"

static void look_up_row(const picosr_lut *lut, const uint8_t *const *rows, int width, uint8_t *out,
                        ptrdiff_t stride) {
    enum { MAX_VALUES = PICOSR_MAX_SCALE * PICOSR_MAX_SCALE };
    const int scale = lut->scale, values = scale * scale;
    const int32_t divisor = lut->count << picosr_lut_shift(lut),
                  size = picosr_lut_rows(lut->interval) * values;
    uint8_t turned[4][MAX_VALUES];
    for (int turns = 0; turns < 4; turns++)
        for (int i = 0; i < values; i++)
            turned[turns][i] = (uint8_t)picosr_lut_turn_block(turns, scale, i);

    for (int x = 0; x < width; x++) {
        int32_t sums[MAX_VALUES] = {0}, result[MAX_VALUES];
        for (int p = 0; p < lut->count; p++) {
            /* Turning the pattern and its block is the same as turning the plane and turning it back. */
            for (int turns = 0; turns < 4; turns++) {
                uint8_t pixels[4];
                for (int k = 0; k < 4; k++) {
                    const picosr_offset at = picosr_lut_turn(lut->patterns + 8 * p, k, turns);
                    pixels[k] = rows[at.dy][x + at.dx];
                }
                picosr_lut_look_up(lut->tables + p * size, lut->interval, values, pixels, result);
                for (int i = 0; i < values; i++)
                    sums[turned[turns][i]] += result[i];
            }
        }
        for (int i = 0; i < scale; i++)
            for (int j = 0; j < scale; j++)
                out[i * stride + (ptrdiff_t)x * scale + j] =
                    picosr_lut_round(sums[i * scale + j] + picosr_lut_bias(lut) * divisor, divisor);
    }
}

void picosr_lut_scalar(const picosr_stage *stage) {
    const picosr_lut lut = picosr_lut_of(stage);
    const uint8_t *rows[2 * PICOSR_LUT_MAX_REACH + 3];
    for (int phase = 0; phase < lut.zoom; phase++)
        look_up_row(&lut, picosr_lut_window(stage, phase, rows), stage->width * lut.zoom,
                    picosr_output(stage, 0, phase), stage->out->stride);
}

int picosr_lut_stage(picosr_stage *stage) {
    if (stage->data_size < 8u * stage->sizes[3])
        return 0;
    const picosr_lut lut = picosr_lut_of(stage);
    const int reach = picosr_lut_reach(lut.patterns, lut.count);
    if (lut.interval < 4 || lut.interval > 6 || lut.scale < 1 || lut.scale > PICOSR_MAX_SCALE ||
        lut.count < 1 || lut.count > PICOSR_LUT_MAX_PATTERNS || lut.zoom < 1 ||
        lut.zoom > (lut.scale > 1 ? 1 : 2) || reach > PICOSR_LUT_MAX_REACH ||
        stage->data_size !=
            (uint32_t)(lut.count * (8 + picosr_lut_rows(lut.interval) * lut.scale * lut.scale)))
        return 0;
    picosr_declare(stage, 1, 1, lut.zoom * lut.scale);
    stage->takes[0] = lut.zoom;
    stage->border = stage->margin = (reach + lut.zoom - 1) / lut.zoom;
    stage->run = PICOSR_CHOOSE(picosr_lut, stage->prepared ? stage->level : 0);
#if PICOSR_LEVELS
    stage->prepare = picosr_lut_prepare;
    if (stage->prepared) {
        const picosr_prepared_lut *prepared = (const picosr_prepared_lut *)stage->prepared;
        stage->memory_size = (uint64_t)(prepared->sum_rows + 1) * picosr_lut_sums(stage) * sizeof(int16_t);
    }
#endif
    return 1;
}
