#include "simd/simd.h"
#include "stages/resize/resize.h"

enum { TAP_PAIRS = PICOSR_RESIZE_TAPS / 2 };

/* Fills `columns` from two pixels left of the row, for row `j` of each block. */
INLINE void filter_cell_rows(const picosr_stage *stage, int j, int16_t *columns) {
    const int8_t *taps = stage->data + j * PICOSR_RESIZE_TAPS;
    const uint8_t *rows[PICOSR_RESIZE_TAPS];
    Weights weights[TAP_PAIRS];
    for (int k = 0; k < PICOSR_RESIZE_TAPS; k++)
        rows[k] = picosr_input(stage, 0, k - 2) - 2;
    for (int k = 0; k < TAP_PAIRS; k++)
        weights[k] = two_weights(taps[2 * k], taps[2 * k + 1]);
    for (int x = 0, n = 2 * stage->width + 4; x < n; x += V) {
        Wide sums = wide_zeros();
        UNROLL(3)
        for (int k = 0; k < TAP_PAIRS; k++)
            sums = add_weighted(sums, pair(load(rows[2 * k] + x), load(rows[2 * k + 1] + x)), weights[k]);
        store_wide(columns + x, sums);
    }
}

/* Gives one pixel of each of V / 4 blocks, in 32nds. A cell's two columns are one 32-bit element. */
INLINE Vector filter_cells(const int16_t *columns, const Vector *taps) {
    const Vector sum = add32(dot16(load(columns), taps[0]), dot16(load(columns + 2), taps[1]));
    return shift_right32(add32(sum, dot16(load(columns + 4), taps[2])), 7);
}

/* Gives one pixel of each of V / 2 blocks, as words. Only the detail can saturate. */
INLINE Vector detailed_cells(const int16_t *columns, const Vector *taps, const int16_t *detail) {
    const Wide smooth = wide(filter_cells(columns, taps), filter_cells(columns + V / 2, taps));
    return scale16(add_saturated16(unzip64(narrow16(smooth)), load(detail)), splat16(1 << 10));
}

INLINE void resize_by(const picosr_stage *stage, int zoom) {
    const ptrdiff_t width = stage->width, length = stage->length;
    const int16_t *detail = (const int16_t *)picosr_input(stage, 1, 0);
    int16_t *columns = stage->memory;
    Vector taps[PICOSR_MAX_SCALE * TAP_PAIRS];
    for (int k = 0; k < zoom * TAP_PAIRS; k++)
        taps[k] = splat32(stage->data[2 * k + 1] * 65536 + (uint16_t)stage->data[2 * k]);
    for (int j = 0; j < zoom; j++, detail += zoom * length) {
        uint8_t *out = picosr_output(stage, 0, j);
        filter_cell_rows(stage, j, columns);
        for (ptrdiff_t x = 0; x < width; x += V) {
            Vector phases[PICOSR_MAX_SCALE];
            UNROLL(4)
            for (int i = 0; i < zoom; i++) {
                const int16_t *own = columns + 2 * x, *extra = detail + i * length + x;
                phases[i] = narrow_in_order(detailed_cells(own, taps + i * TAP_PAIRS, extra),
                                            detailed_cells(own + V, taps + i * TAP_PAIRS, extra + V / 2));
            }
            store_woven(out + x * zoom, phases, zoom);
        }
    }
}

void VERSION(picosr_resize)(const picosr_stage *stage) {
    if (stage->makes == 2)
        resize_by(stage, 2);
    else if (stage->makes == 3)
        resize_by(stage, 3);
    else
        resize_by(stage, 4);
}
