#include "simd/simd.h"
#include "stages/fill/fill.h"

/* One site, at `row` and `column`, of the V cells from `x` on. */
typedef struct {
    const uint8_t *(*sites)[6];
    int row, column;
    ptrdiff_t x;
} fill_place;

INLINE Vector sample_at(fill_place at, int dy, int dx) {
    return load(at.sites[2 + at.row + dy][2 + at.column + dx] + at.x);
}

INLINE Wide add_opposite(Wide sums, fill_place at, int dy, int dx, int weight) {
    return add_weighted(sums, pair(sample_at(at, dy, dx), sample_at(at, -dy, -dx)),
                        two_weights(weight, weight));
}

INLINE Vector add_detail(Wide sums, const int16_t *detail) {
    sums = in_order(sums);
    return narrow_in_order(scale16(add_saturated16(sums.low, load(detail)), splat16(1 << 10)),
                           scale16(add_saturated16(sums.high, load(detail + V / 2)), splat16(1 << 10)));
}

INLINE void fill_site(fill_place at, const int16_t *detail, ptrdiff_t length, int corrects,
                      Vector colours[3][2]) {
    const int own = at.row + at.column;
    const int16_t *site = detail + (2 + corrects) * (2 * at.row + at.column) * length + at.x;
    const int16_t *first = site + (corrects && own == 0) * length;
    const int16_t *second = site + (1 + (corrects && own < 2)) * length;
    const Vector centre = colours[own][at.column] = sample_at(at, 0, 0);
    if (corrects)
        colours[own][at.column] = add_detail(widen(centre, 5), site + own * length);
    const Wide peak = add_opposite(add_opposite(widen(centre, 4), at, 2, 0, -4), at, 0, 2, -4);
    if (own == 1) {
        colours[0][at.column] = add_detail(add_opposite(peak, at, at.row, !at.row, 16), first);
        colours[2][at.column] = add_detail(add_opposite(peak, at, !at.row, at.row, 16), second);
    } else {
        const Wide sides = add_opposite(add_opposite(peak, at, 0, 1, 8), at, 1, 0, 8);
        const Wide corners = add_opposite(add_opposite(peak, at, 1, 1, 8), at, 1, -1, 8);
        colours[1][at.column] = add_detail(sides, own ? second : first);
        colours[2 - own][at.column] = add_detail(corners, own ? first : second);
    }
}

INLINE void fill_row(const picosr_stage *stage, const uint8_t *sites[6][6], int row) {
    const int16_t *detail = (const int16_t *)picosr_input(stage, 4, 0);
    uint8_t *const out[3] = {picosr_output(stage, 0, row), picosr_output(stage, 1, row),
                             picosr_output(stage, 2, row)};
    for (ptrdiff_t x = 0; x < stage->width; x += V) {
        const fill_place left = {sites, row, 0, x}, right = {sites, row, 1, x};
        Vector colours[3][2];
        fill_site(left, detail, stage->length, stage->sizes[0], colours);
        fill_site(right, detail, stage->length, stage->sizes[0], colours);
        UNROLL(3)
        for (int c = 0; c < 3; c++)
            store_woven(out[c] + 2 * x, colours[c], 2);
    }
}

void VERSION(picosr_fill)(const picosr_stage *stage) {
    const uint8_t *sites[6][6];
    picosr_find_sites(stage, sites);
    fill_row(stage, sites, 0);
    fill_row(stage, sites, 1);
}
