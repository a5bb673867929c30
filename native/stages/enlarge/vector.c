#include "simd/simd.h"
#include "stages/enlarge/enlarge.h"

/* Fills `columns` from two pixels left of the row, for row `j` of each block. */
INLINE void filter_columns(const picosr_stage *stage, int crisp, int j, int16_t *columns) {
    const int top = picosr_first_tap(crisp, stage->makes, j);
    const int8_t *taps = picosr_filter(crisp, stage->makes, j) + top;
    const Weights upper = two_weights(taps[0], taps[1]), lower = two_weights(taps[2], taps[3]),
                  last = two_weights(taps[3 + crisp], 0);
    const uint8_t *rows[PICOSR_FILTER_TAPS];
    for (int k = 0; k < 4 + crisp; k++)
        rows[k] = picosr_input(stage, 0, top + k - 2) - 2;
    for (int x = 0, n = stage->width + 4; x < n; x += V) {
        Wide sums = add_weighted(wide_zeros(), pair(load(rows[0] + x), load(rows[1] + x)), upper);
        sums = add_weighted(sums, pair(load(rows[2] + x), load(rows[3] + x)), lower);
        store_wide(columns + x, crisp ? add_weighted(sums, pair(load(rows[4] + x), zeros()), last) : sums);
    }
}

/* The taps are known to the compiler, which leaves out those that are zero. Only the detail can saturate. */
INLINE Vector filter_row(const int16_t *columns, const int8_t *taps, const int16_t *detail) {
    Vector sum = zeros();
    UNROLL(5)
    for (int k = 0; k < PICOSR_FILTER_TAPS; k++)
        if (taps[k])
            sum = add16(sum, scale16(load(columns + k), splat16(taps[k] * 256)));
    return scale16(add_saturated16(sum, load(detail)), splat16(1 << 10));
}

INLINE void enlarge_by(const picosr_stage *stage, int crisp, int scale) {
    const ptrdiff_t width = stage->width, length = stage->length;
    const int16_t *detail = picosr_own_detail(stage);
    int16_t *columns = stage->memory;
    for (int j = 0; j < scale; j++, detail += scale * length) {
        uint8_t *out = picosr_output(stage, 0, j);
        filter_columns(stage, crisp, j, columns);
        for (ptrdiff_t x = 0; x < width; x += V) {
            Vector phases[PICOSR_MAX_SCALE];
            UNROLL(4)
            for (int i = 0; i < scale; i++) {
                const int8_t *taps = picosr_filter(crisp, scale, i);
                const int16_t *extra = detail + i * length + x;
                phases[i] = narrow_in_order(filter_row(columns + x, taps, extra),
                                            filter_row(columns + x + V / 2, taps, extra + V / 2));
            }
            store_woven(out + x * scale, phases, scale);
        }
    }
}

INLINE void enlarge_with(const picosr_stage *stage, int crisp) {
    if (stage->makes == 2)
        enlarge_by(stage, crisp, 2);
    else if (stage->makes == 3)
        enlarge_by(stage, crisp, 3);
    else
        enlarge_by(stage, crisp, 4);
}

void VERSION(picosr_enlarge)(const picosr_stage *stage) {
    if (stage->makes == 1)
        enlarge_by(stage, 0, 1);
    else if (stage->sizes[1])
        enlarge_with(stage, 1);
    else
        enlarge_with(stage, 0);
}
