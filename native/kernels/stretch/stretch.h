/* Separable filtering of bytes in 16-bit words. It is several times as fast as kernels/resample/, and within
 * one level of it for a usual filter of up to PICOSR_STRETCH_TAPS taps.
 *
 * Weights are in 16384ths. The pass down the columns rounds each product to 64ths of a level, and the pass
 * along the rows to 32nds. Sums wrap at 16 bits. */
#pragma once

#include "engine/isa.h"

enum { PICOSR_STRETCH_TAPS = 12, PICOSR_STRETCH_ROWS = 16 /* No kernel works on more rows at once. */ };

typedef struct {
    int32_t offset;    /* The input sample's place, in rows or along the row. */
    int16_t weight[2]; /* The weight is there twice, since words are broadcast more slowly than pairs. */
} picosr_tap;

typedef struct {
    const uint8_t *image;
    uint8_t *out;
    size_t length, out_length, out_rows; /* A length counts the samples of every channel in a row. */
    const picosr_tap *down, *along;      /* [out_rows][down_count] and [out_length][along_count] */
    size_t down_count, along_count;
    int16_t *scratch; /* Room for PICOSR_STRETCH_ROWS * length values. */
} picosr_stretching;

typedef void picosr_stretcher(const picosr_stretching *job);
PICOSR_VERSIONS(picosr_stretcher, picosr_stretch);
