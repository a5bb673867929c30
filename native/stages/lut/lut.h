/* One stage of a 4-D table model (SR-LUT, MuLUT), which averages its tables over the four rotations of a
 * plane.
 *
 * The stage's sizes are the first five fields of picosr_lut, and its data is the patterns and then the
 * tables. */
#ifndef PICOSR_LUT_H
#define PICOSR_LUT_H

#include "engine/stage.h"

#include <string.h>

enum { PICOSR_LUT_MAX_REACH = 7, PICOSR_LUT_MAX_PATTERNS = 16 };

typedef struct {
    int interval;           /* Grid points lie 2^interval apart, from 16 to 64. */
    int scale;              /* A look-up gives a block of scale x scale values. */
    int last;               /* Whether this is a model's last stage: see picosr_lut_shift. */
    int count;              /* There are so many patterns, with a table each. */
    int zoom;               /* The input plane's zoom. Only a plane of zoom 1 can be enlarged. */
    const int8_t *patterns; /* [count][4][2]: the row and column offset of each pixel */
    const int8_t *tables;   /* [count][picosr_lut_rows][scale][scale], the first pixel slowest */
} picosr_lut;

static inline picosr_lut picosr_lut_of(const picosr_stage *stage) {
    const uint8_t *sizes = stage->sizes;
    const picosr_lut lut = {
        sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], stage->data, stage->data + 8 * sizes[3]};
    return lut;
}

/* The number of grid points along one axis of a table, and the number of the table's rows. */
static inline int picosr_lut_levels(int interval) { return (256 >> interval) + 1; }
static inline int32_t picosr_lut_rows(int interval) {
    const int32_t n = picosr_lut_levels(interval);
    return n * n * n * n;
}

/* A pixel is sum / (count << shift) + bias, rounded half to even and clipped. The last stage adds its four
 * rotations up. A middle stage averages them, and its entries are centred on zero. */
static inline int picosr_lut_shift(const picosr_lut *lut) { return lut->interval + (lut->last ? 0 : 2); }
static inline int picosr_lut_bias(const picosr_lut *lut) { return lut->last ? 0 : 127; }

typedef struct {
    int dy, dx;
} picosr_offset;

/* Gives the offset of a pattern's pixel after `turns` clockwise quarter turns. */
static inline picosr_offset picosr_lut_turn(const int8_t *pattern, int pixel, int turns) {
    picosr_offset at = {pattern[2 * pixel], pattern[2 * pixel + 1]};
    for (; turns > 0; turns--) {
        const picosr_offset turned = {at.dx, -at.dy};
        at = turned;
    }
    return at;
}

/* Gives the place of a block's value `i`, counted row by row, after `turns` clockwise quarter turns. */
static inline int picosr_lut_turn_block(int turns, int scale, int i) {
    for (; turns > 0; turns--)
        i = i % scale * scale + (scale - 1 - i / scale);
    return i;
}

/* Gives how far from a pixel `count` patterns read. */
static inline int picosr_lut_reach(const int8_t *patterns, int count) {
    int reach = 0;
    for (int i = 0; i < count * 8; i++)
        reach = picosr_max(reach, picosr_max(patterns[i], -patterns[i]));
    return reach;
}

static inline void picosr_order(int32_t *high, int32_t *low) {
    const int32_t a = *high, b = *low;
    *high = a > b ? a : b;
    *low = a > b ? b : a;
}

/* Sorts four keys, the largest first. */
static inline void picosr_sort_keys(int32_t *keys) {
    picosr_order(keys, keys + 1), picosr_order(keys + 2, keys + 3), picosr_order(keys, keys + 2);
    picosr_order(keys + 1, keys + 3), picosr_order(keys + 1, keys + 2);
}

/* Makes one look-up by 4-simplex interpolation, in a table of `values` entries a row. The result is
 * 2^interval times the interpolated row. */
static inline void picosr_lut_look_up(const int8_t *table, int interval, int values, const uint8_t pixels[4],
                                      int32_t *result) {
    /* A key is a pixel's fraction above the stride of its axis, so that one sort orders both. */
    int32_t keys[5] = {0}, row = 0, stride = 1;
    for (int axis = 3; axis >= 0; axis--) {
        row += (pixels[axis] >> interval) * stride;
        keys[axis] = (int32_t)(pixels[axis] & ((1 << interval) - 1)) << 16 | stride;
        stride *= picosr_lut_levels(interval);
    }
    picosr_sort_keys(keys);

    /* The walk goes from the cell's base corner to the opposite one, along the largest fraction first. */
    int32_t previous = 1 << interval;
    memset(result, 0, (size_t)values * sizeof *result);
    for (int corner = 0; corner < 5; corner++) {
        const int32_t fraction = keys[corner] >> 16;
        for (int i = 0; i < values; i++)
            result[i] += (previous - fraction) * table[row * values + i];
        previous = fraction;
        row += keys[corner] & 0xffff;
    }
}

/* Gives sum / divisor, rounded half to even and clipped to 0..255. */
static inline uint8_t picosr_lut_round(int32_t sum, int32_t divisor) {
    if (sum <= 0)
        return 0;
    const int32_t quotient = sum / divisor, twice_rest = 2 * (sum % divisor);
    const int32_t rounded = quotient + (twice_rest + (quotient & 1) > divisor);
    return (uint8_t)(rounded > 255 ? 255 : rounded);
}

#endif
