/* Moves samples between a picture's row and the rows of planes. */
#ifndef PICOSR_WEAVE_H
#define PICOSR_WEAVE_H

#include "engine/isa.h"

/* The row has `n` pixels, `pixel` bytes apart, and their `count` channels are `channel` bytes apart. */
typedef struct {
    uint8_t *samples;
    ptrdiff_t pixel, channel;
    int count, n;
} picosr_woven;

typedef void picosr_weaving(picosr_woven row, uint8_t *const *planes);
PICOSR_VERSIONS(picosr_weaving, picosr_weave);
PICOSR_VERSIONS(picosr_weaving, picosr_unweave);

#endif
