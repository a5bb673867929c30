#include "kernels/average/average.h"

#include "engine/stage.h"
#include "simd/inline.h"

/* Gives the mean of the block whose first sample is at `x`, `y`. Only a block that `overhangs` the right edge
 * is clamped there, so that the compiler can vectorise the others. */
INLINE uint8_t block_mean(const picosr_averaging p, int x, int y, int overhangs) {
    int sum = 1 << p.shift >> 1;
    for (int j = 0; j < p.down; j++) {
        const uint8_t *row = p.samples + picosr_clamp(y + j, 0, p.height - 1) * p.row;
        for (int i = 0; i < p.across; i++) {
            const int at = overhangs ? picosr_clamp(x + i, 0, p.width - 1) : x + i;
            sum += p.bytes == 1 ? row[at] : ((const uint16_t *)row)[at];
        }
    }
    return (uint8_t)picosr_clamp(sum >> p.shift, 0, 255);
}

INLINE void average_as(picosr_averaging p, int bytes, int across, int down, uint8_t *out) {
    const int whole = p.width / across;
    p.bytes = bytes, p.across = across, p.down = down;
    for (int y = 0; y < p.height; y += down) {
        for (int x = 0; x < whole; x++)
            *out++ = block_mean(p, x * across, y, 0);
        if (p.width % across)
            *out++ = block_mean(p, whole * across, y, 1);
    }
}

/* The common formats of video get loops of their own. */
void picosr_average(const picosr_averaging *blocks, uint8_t *out) {
    const picosr_averaging p = *blocks;
    if (p.bytes == 1 && p.across == 2 && p.down == 2)
        average_as(p, 1, 2, 2, out);
    else if (p.bytes == 2 && p.across == 2 && p.down == 2)
        average_as(p, 2, 2, 2, out);
    else if (p.bytes == 2 && p.across == 1 && p.down == 1)
        average_as(p, 2, 1, 1, out);
    else
        average_as(p, p.bytes, p.across, p.down, out);
}
