/* Adder networks in 8 bits, a row of one layer at a time. Plain C99; nothing here allocates. */
#ifndef PICOSR_ADDER_H
#define PICOSR_ADDER_H

#include "engine/isa.h"

enum {
    PICOSR_ADDER_MAX_TAPS = 4096,
    PICOSR_ADDER_MAX_WEIGHT = 2047, /* of a convolution: any sum then fits int32 */
    PICOSR_ADDER_TABLE = 1024,
    PICOSR_ADDER_FRACTION = 12 /* bits below a table index; a filter's gain and bias have twice as many */
};

/* `width` windows of size x size pixels with `inputs` interleaved channels, in rows `stride` bytes apart. */
typedef struct {
    const uint8_t *pixels;
    ptrdiff_t stride;
    int width, size, inputs, outputs;
} picosr_adder_row;

/* What turns a filter's sums into the next layer's bytes: batch norm, shortcuts and activation. */
typedef struct {
    const int32_t *gains;  /* [outputs] */
    const int64_t *biases; /* [outputs] */
    const uint8_t *table;  /* [PICOSR_ADDER_TABLE] */
    int terms;             /* 0 to 2 rows, shaped as the output, that are added before the table */
    const uint8_t *term_rows[2];
    int32_t term_gains[2];
} picosr_adder_ending;

/* Makes sums of absolute differences, as [width][outputs]. Inputs and outputs are multiples of 8, and
 * `weights` is [outputs / 8][taps / 8][8 outputs][8 taps]. */
typedef void picosr_distances_work(const picosr_adder_row *row, const uint8_t *weights, int32_t *sums);
PICOSR_VERSIONS(picosr_distances_work, picosr_distances);

/* Turns sums into bytes, and overwrites the sums. */
typedef void picosr_finish_work(const picosr_adder_ending *ending, int width, int outputs, int32_t *sums,
                                uint8_t *out);
PICOSR_VERSIONS(picosr_finish_work, picosr_finish);

/* A convolution, for the first and last layers and for baselines. `weights` is [outputs][taps, padded to a
 * multiple of 16]. */
typedef void picosr_products_work(const picosr_adder_row *row, const int16_t *weights, int32_t *sums);
PICOSR_VERSIONS(picosr_products_work, picosr_products);

#endif
