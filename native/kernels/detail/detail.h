/* Adds the detail that an 8-bit model found to an interpolation of deeper samples. */
#pragma once

#include "engine/isa.h"

/* Writes how much of the detail each sample gets: from 0 on a smooth slope or curve, to 1 near edges and
 * texture. `padded` is in 8-bit steps, with two more pixels on each side. `bends` is zeroed scratch memory
 * with one more pixel on each side. */
PICOSR_API void picosr_weigh_detail(const float *padded, size_t height, size_t width, size_t channels,
                                    float *bends, float *weights);

typedef struct {
    size_t height, width, channels; /* of the weights */
    const float *weights;
    const int64_t *down, *across; /* How many rows and columns of the result each row and column makes. */
    size_t length;                /* The samples in a row of the result, and of the next three arrays. */
    const uint8_t *coarse;        /* The model's result. */
    const float *plain, *exact;   /* Interpolations of the model's input, and of the deep samples. */
    float step, low, high;        /* The size of an 8-bit step, and the limits of the result. */
    float *scratch;               /* One row. */
} picosr_detailing;

/* One of `floats` and `words` is the result, and the other is null. */
PICOSR_API void picosr_add_detail(const picosr_detailing *job, float *floats, uint16_t *words);
