/* The 8-bit mean of each block of a plane's samples, such as the luma that one sample of chroma covers. */
#pragma once

#include "engine/isa.h"

typedef struct {
    const uint8_t *samples;
    ptrdiff_t row;     /* The bytes from one row to the next. */
    int width, height; /* A block that overhangs the plane repeats the last column or row. */
    int bytes;         /* The size of a sample, which is 1 or 2. */
    int across, down;  /* The sides of a block. */
    int shift;         /* A block's sum is divided by 2 to this power, rounded half up, and held to 255. */
} picosr_averaging;

/* `out` has one byte for each block, row by row. */
PICOSR_API void picosr_average(const picosr_averaging *blocks, uint8_t *out);
