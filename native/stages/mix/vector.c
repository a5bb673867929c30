#include "simd/simd.h"
#include "stages/mix/mix.h"

INLINE Vector within16(Vector a, int limit) {
    const Vector low = splat16(-limit);
    return subtract16(zeros(), max16(subtract16(zeros(), max16(a, low)), low));
}

INLINE Vector mixed_levels(const Vector *values, const Vector *weights, const int *places) {
    Vector sum = scale16(values[0], weights[0]);
    sum = add_saturated16(sum, scale16(values[1], weights[1]));
    sum = within16(add_saturated16(sum, scale16(values[2], weights[2])), 2048);
    Vector pushed = add16(sum, splat16(2048));
    UNROLL(2)
    for (int hinge = 0; hinge < 2; hinge++)
        pushed = add16(pushed, scale16(subtract16(sum, within16(sum, places[hinge])),
                                       splat16(picosr_hinge_slope(hinge))));
    return scale16(pushed, splat16(1 << 11));
}

void VERSION(picosr_mix_planes)(const picosr_stage *stage) {
    const int outputs = stage->outputs,
              places[2] = {picosr_hinge_place(stage, 0), picosr_hinge_place(stage, 1)};
    const ptrdiff_t width = stage->width, length = stage->length;
    const int16_t *detail = stage->sizes[1] ? (const int16_t *)picosr_input(stage, 3, 0) : NULL;
    const uint8_t *in[3];
    uint8_t *out[3];
    Vector weights[3][3];
    for (int c = 0; c < 3; c++) {
        in[c] = picosr_mix_input(stage, c), out[c] = picosr_output(stage, c % outputs, 0);
        for (int i = 0; i < 3; i++)
            weights[c][i] = splat16(picosr_mix_weight(stage, c, i));
    }
    for (ptrdiff_t x = 0; x < width; x += V) {
        Vector values[2][3];
        UNROLL(6)
        for (int i = 0; i < 6; i++) {
            const ptrdiff_t at = x + i / 3 * (V / 2);
            const Vector value = shift_left16(subtract16(load_widened(in[i % 3] + at), splat16(128)), 5);
            values[i / 3][i % 3] =
                detail ? add_saturated16(value, load(detail + i % 3 * length + at)) : value;
        }
        for (int o = 0; o < outputs; o++)
            store(out[o] + x, narrow_in_order(mixed_levels(values[0], weights[o], places),
                                              mixed_levels(values[1], weights[o], places)));
    }
}
