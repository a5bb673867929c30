/* 4-D table models (SR-LUT, MuLUT) on one 8-bit plane. Plain C99; nothing here allocates. */
#ifndef PICOSR_LUT_H
#define PICOSR_LUT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PICOSR_LUT_MAX_SCALE = 4, PICOSR_LUT_MAX_REACH = 7, PICOSR_LUT_MAX_PATTERNS = 16 };

/* A stage averages its tables over the four rotations of the plane. */
typedef struct {
    int interval;           /* q, 4 to 6: grid points lie 2^q apart */
    int scale;              /* 1 in every stage but the last */
    int last;               /* chooses how sums become pixels: see picosr_lut_divisor */
    int count;              /* patterns, with a table each */
    const int8_t *patterns; /* [count][4][2]: the row and column offset of each pixel */
    const int8_t *tables;   /* [count][picosr_lut_rows][scale][scale], the first pixel slowest */
} picosr_lut_stage;

/* Grid points along one axis of a table, and rows in it. */
static inline int picosr_lut_levels(int interval) { return (256 >> interval) + 1; }
static inline int32_t picosr_lut_rows(int interval) {
    const int32_t n = picosr_lut_levels(interval);
    return n * n * n * n;
}

/* A pixel is sum / divisor + bias, rounded half to even and clipped. The last stage adds its four
 * rotations up; a middle stage averages them, and its entries are centred on zero. */
static inline int32_t picosr_lut_divisor(const picosr_lut_stage *stage) {
    return (int32_t)stage->count << (stage->interval + (stage->last ? 0 : 2));
}
static inline int picosr_lut_bias(const picosr_lut_stage *stage) { return stage->last ? 0 : 127; }

/* Where an offset lands after `turns` clockwise quarter turns. */
static inline void picosr_lut_turn(int turns, int *dy, int *dx) {
    for (; turns > 0; turns--) {
        const int y = *dy;
        *dy = *dx;
        *dx = -y;
    }
}

/* Where value `i` of a row-major scale x scale block lands after `turns` clockwise quarter turns. */
static inline int picosr_lut_turn_block(int turns, int scale, int i) {
    for (; turns > 0; turns--)
        i = i % scale * scale + (scale - 1 - i / scale);
    return i;
}

/* How far from a pixel a stage reads. */
int picosr_lut_reach(const picosr_lut_stage *stage);

/* One look-up by 4-simplex interpolation, in a table of `values` entries a row. Gives 2^interval times
 * the interpolated row. */
void picosr_lut_look_up(const int8_t *table, int interval, int values, const uint8_t pixels[4],
                        int32_t *result);

/* sum / divisor, rounded half to even and clipped to 0..255. */
uint8_t picosr_lut_round(int32_t sum, int32_t divisor);

/* Runs a stage on one row. rows[dy][x] is readable for |dy| <= reach and -reach <= x < width + reach.
 * Writes `scale` rows of width * scale pixels, `stride` bytes apart. */
void picosr_lut_row(const picosr_lut_stage *stage, const uint8_t *const *rows, int width, uint8_t *out,
                    ptrdiff_t stride);

/* Something that does what picosr_lut_row does, for the next row of stage number `stage`. */
typedef void picosr_lut_row_fn(void *context, int stage, const uint8_t *const *rows, uint8_t *out,
                               ptrdiff_t stride);

/* A plane on its way through a model. Each stage keeps 2 * reach + 1 rows of its input in `buffer`. */
typedef struct {
    const picosr_lut_stage *stages;
    int count;
    int width, height;
    int start, stop;        /* the input rows to enlarge: 0 and height for the whole plane */
    uint8_t *buffer;        /* picosr_lut_buffer_size bytes */
    picosr_lut_row_fn *row; /* NULL for picosr_lut_row */
    void *context;
} picosr_lut_stream;

/* The sum of the stages' reaches: how many rows the output lags behind the input. */
int picosr_lut_border(const picosr_lut_stage *stages, int count);
size_t picosr_lut_buffer_size(const picosr_lut_stage *stages, int count, int width);

/* Call for every y from start - border to stop + border - 1, in order, with input row y, whose pixels are
 * `step` bytes apart. Where y lies outside the plane, `in` is not read. Returns 1 after writing the
 * enlargement of row y - border to `out`, and 0 while that row is still above `start`. */
int picosr_lut_push(const picosr_lut_stream *stream, int y, const uint8_t *in, ptrdiff_t step, uint8_t *out,
                    ptrdiff_t stride);

#ifdef __cplusplus
}
#endif
#endif
