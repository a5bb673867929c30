/* Weaving by vectors, for rows whose samples lie side by side, with the channels in either order. */
#include "engine/weave.h"
#include "simd/simd.h"

/* A picture is seldom in the cache, and the work between its rows hides them from the CPU's own prefetching.
 */
enum { AHEAD = 3072 };

INLINE int is_tight(picosr_woven row, int count) {
    return row.count == count && row.pixel == count && (row.channel == 1 || row.channel == -1) && row.n >= V;
}

/* The last vector overlaps the one before it, so nothing outside the row is touched. */
INLINE void move_vectors(picosr_woven row, uint8_t *const *planes, int count, int weaving) {
    uint8_t *const woven = row.samples - (row.channel < 0 ? count - 1 : 0), *ordered[4];
    for (int c = 0; c < count; c++)
        ordered[c] = planes[row.channel < 0 ? count - 1 - c : c];
    for (int next = 0; next < row.n; next += V) {
        const ptrdiff_t x = next + V <= row.n ? next : row.n - V;
        Vector vectors[4];
        UNROLL(4)
        for (int line = 0; line < count * V; line += 64)
            fetch_soon(woven + x * count + line, AHEAD);
        if (!weaving)
            load_woven(woven + x * count, vectors, count);
        UNROLL(4)
        for (int c = 0; c < count; c++) {
            if (weaving)
                vectors[c] = load(ordered[c] + x);
            else
                store(ordered[c] + x, vectors[c]);
        }
        if (weaving)
            store_woven(woven + x * count, vectors, count);
    }
}

void VERSION(picosr_weave)(picosr_woven row, uint8_t *const *planes) {
    if (is_tight(row, 3))
        move_vectors(row, planes, 3, 1);
    else if (is_tight(row, 4))
        move_vectors(row, planes, 4, 1);
    else if (is_tight(row, 2))
        move_vectors(row, planes, 2, 1);
    else
        picosr_weave_scalar(row, planes);
}

void VERSION(picosr_unweave)(picosr_woven row, uint8_t *const *planes) {
    if (is_tight(row, 3))
        move_vectors(row, planes, 3, 0);
    else if (is_tight(row, 4))
        move_vectors(row, planes, 4, 0);
    else if (is_tight(row, 2))
        move_vectors(row, planes, 2, 0);
    else
        picosr_unweave_scalar(row, planes);
}
