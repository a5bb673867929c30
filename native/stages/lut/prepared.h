/* 4-D tables, rearranged for the vector kernels.
 *
 * A table of pairs joins each entry with its neighbour along the fourth axis, which every walk through a cell
 * crosses once. A look-up is then four loads along a walk over the other three axes, each with two weights,
 * and the pairs suit multiply-add instructions. Its rows are ordered [fourth][first][second][third].
 *
 * A table of cells is for one value a row. It keeps the sixteen corners of each cell together, so a look-up
 * is one load and a byte shuffle. A cell's number has four bits an axis, and a corner's has one, first axis
 * highest.
 *
 * A pixel has a sum for each value of its block, in 1, 4 or 16 slots. The four values that quarter turns take
 * into each other lie in neighbouring slots, so turning a block only rotates each group of four slots by one.
 */
#ifndef PICOSR_PREPARED_H
#define PICOSR_PREPARED_H

#include "stages/lut/lut.h"

typedef struct {
    picosr_offset pixels[4][4]; /* The pattern's offsets, as [turn][pixel]. */

    /* If each turn of the pattern is a shifted copy of it, as with S and D, one look-up of a wider row serves
     * four pixels. Turn k of a pixel is then found in the window that lies shifts[k] from it. */
    int merged;
    picosr_offset shifts[4], least, most;

    /* A merged turn's sums wait in a ring of rows until the rows below have used them. */
    int first_row[4], rows[4];
    const int8_t *table;
} picosr_prepared_pattern;

typedef struct {
    picosr_prepared_pattern patterns[PICOSR_LUT_MAX_PATTERNS];
    uint8_t slot_of[16]; /* Indexed by 4 * row + column of the block. */
    int sum_rows;
} picosr_prepared_lut;

/* Finds the input rows that row `phase` of a step reads, and returns the middle one's place among them. */
static inline const uint8_t *const *picosr_lut_window(const picosr_stage *stage, int phase,
                                                      const uint8_t **rows) {
    const int reach = stage->border * stage->takes[0];
    for (int dy = -reach; dy <= reach; dy++)
        rows[reach + dy] = picosr_input(stage, 0, phase + dy);
    return rows + reach;
}

static inline int picosr_lut_slots(int scale) { return scale <= 2 ? scale * scale : 16; }

/* Gives the values in a row of sums, with room for the windows that overhang the plane's row. */
static inline int picosr_lut_sums(const picosr_stage *stage) {
    const picosr_lut lut = picosr_lut_of(stage);
    return (stage->length * lut.zoom + PICOSR_BLOCK / 2) * picosr_lut_slots(lut.scale);
}

PICOSR_VERSIONS(picosr_stage_work, picosr_lut);
#if PICOSR_LEVELS
PICOSR_API size_t picosr_lut_prepare(const picosr_stage *stage, uint8_t *memory);
#endif

#endif
