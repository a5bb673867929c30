#include "mosaic/cell_table.h"

#include "lut/lut.h"

void picosr_cell_row(const int8_t *table, const uint8_t *in, int cells, uint8_t *out, ptrdiff_t stride,
                     ptrdiff_t plane) {
    for (int x = 0; x < cells; x++, in += 2, out += 2) {
        const uint8_t cell[4] = {in[0], in[1], in[stride], in[stride + 1]};
        int32_t sums[12];
        picosr_lut_look_up(table, PICOSR_CELL_INTERVAL, 12, cell, sums);
        for (int colour = 0; colour < 3; colour++)
            for (int site = 0; site < 4; site++) {
                const int row = site >> 1, own = cell[colour == 1 ? 1 + row : colour ? 3 : 0];
                const int32_t sum = sums[4 * colour + site] + (own << PICOSR_CELL_INTERVAL);
                out[colour * plane + row * stride + (site & 1)] =
                    picosr_lut_round(sum, 1 << PICOSR_CELL_INTERVAL);
            }
    }
}
