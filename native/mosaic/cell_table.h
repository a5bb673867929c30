/* A 4-D table from the four samples of an RGGB cell to its twelve. Plain C99; nothing here allocates. */
#ifndef PICOSR_CELL_TABLE_H
#define PICOSR_CELL_TABLE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PICOSR_CELL_INTERVAL = 4 };

/* `table` is [17^4][3][2][2]. An entry is added to the cell's sample of that colour: for green, the one in
 * the same row. Reads two rows of `cells` * 2 samples, and writes two of each colour. Rows are `stride` bytes
 * apart and colours `plane` bytes. */
void picosr_cell_row(const int8_t *table, const uint8_t *in, int cells, uint8_t *out, ptrdiff_t stride,
                     ptrdiff_t plane);

#ifdef __cplusplus
}
#endif
#endif
