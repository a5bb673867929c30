#include "simd/simd.h"
#include "stages/enlarge/enlarge.h"

/* Fills `columns` from two pixels left of the row, for row `j` of each block. */
static void filter_columns(const picosr_stage *stage, int j, int16_t *columns) {
    const int8_t *taps = picosr_cubic(stage->makes, j);
    const Weights upper = two_weights(taps[0], taps[1]), lower = two_weights(taps[2], taps[3]);
    const uint8_t *rows[4];
    for (int k = 0; k < 4; k++)
        rows[k] = picosr_input(stage, 0, picosr_first_tap(stage->makes, j) + k) - 2;
    for (int x = 0, n = stage->width + 4; x < n; x += V) {
        const Wide sums = add_weighted(wide_zeros(), pair(load(rows[0] + x), load(rows[1] + x)), upper);
        store_wide(columns + x, add_weighted(sums, pair(load(rows[2] + x), load(rows[3] + x)), lower));
    }
}

INLINE Vector filter_row(const int16_t *columns, const int8_t *taps, const int16_t *detail) {
    Vector sum = scale16(load(columns), splat16(taps[0] * 256));
    UNROLL(3)
    for (int k = 1; k < 4; k++)
        sum = add_saturated16(sum, scale16(load(columns + k), splat16(taps[k] * 256)));
    return scale16(add_saturated16(sum, load(detail)), splat16(1 << 10));
}

INLINE void enlarge_by(const picosr_stage *stage, int scale) {
    const ptrdiff_t width = stage->width, length = stage->length;
    const int16_t *detail = (const int16_t *)picosr_input(stage, 1, 0);
    int16_t *columns = stage->memory;
    for (int j = 0; j < scale; j++, detail += scale * length) {
        uint8_t *out = picosr_output(stage, 0, j);
        filter_columns(stage, j, columns);
        for (ptrdiff_t x = 0; x < width; x += V) {
            Vector phases[PICOSR_MAX_SCALE];
            UNROLL(4)
            for (int i = 0; i < scale; i++) {
                const int16_t *first = columns + x + 2 + picosr_first_tap(scale, i),
                              *extra = detail + i * length + x;
                phases[i] = narrow_in_order(filter_row(first, picosr_cubic(scale, i), extra),
                                            filter_row(first + V / 2, picosr_cubic(scale, i), extra + V / 2));
            }
            store_woven(out + x * scale, phases, scale);
        }
    }
}

void VERSION(picosr_enlarge)(const picosr_stage *stage) {
    if (stage->makes == 1)
        enlarge_by(stage, 1);
    else if (stage->makes == 2)
        enlarge_by(stage, 2);
    else if (stage->makes == 3)
        enlarge_by(stage, 3);
    else
        enlarge_by(stage, 4);
}
