/* Separable filtering by taps: down the columns, then along the rows, in float.
 *
 * Every instruction set does the same operations in the same order, none of them fused, so all give the
 * same bits. A sum is taken over differences from its first tap, so a flat image stays exactly flat. */
#pragma once

#include "engine/isa.h"

/* No vector kernel works on more rows at once. */
#define PICOSR_RESAMPLE_LANES 8

typedef enum { PICOSR_UINT8, PICOSR_UINT16, PICOSR_FLOAT32 } picosr_sample_type;

/* `outputs` rows of `count` input indices, and their weights, which sum to one. */
typedef struct {
    const int32_t *indices;
    const float *weights;
    size_t outputs, count;
} picosr_taps;

typedef struct {
    picosr_sample_type type;
    const void *image; /* rows of width * channels samples */
    size_t width, channels;
    picosr_taps rows, columns;
    void *out;      /* rows.outputs x columns.outputs x channels */
    float *scratch; /* PICOSR_RESAMPLE_LANES * width * channels values */
} picosr_resampling;

typedef void picosr_resampler(const picosr_resampling *job);
PICOSR_VERSIONS(picosr_resampler, picosr_resample);
