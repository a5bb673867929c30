/* A table network on a small square by itself, as in training and in estimating a picture's source. */
#ifndef PICOSR_PATCH_H
#define PICOSR_PATCH_H

#include "stages/net/net.h"

/* A patch gives SIDE x SIDE pixels, and has two more on each side. Beyond it, the state is zero. */
enum {
    PICOSR_PATCH_SIDE = 32,
    PICOSR_PATCH_INPUT = PICOSR_PATCH_SIDE + 4,
    PICOSR_PATCH_PIXELS = PICOSR_PATCH_SIDE * PICOSR_PATCH_SIDE,
    PICOSR_PATCH_STRIDE = PICOSR_PATCH_PIXELS +
        PICOSR_BLOCK /* The extra block keeps planes out of each other's cache sets. */
};

/* Copies each of the 25 taps of `planes` input squares to a plane of its own in `memory`, and points `taps`
 * at them. */
PICOSR_API void picosr_unfold_patch(const uint8_t *input, int planes, uint8_t *memory, const uint8_t **taps);

/* Moves a plane of `size`-byte values, so that each comes from `dy` rows below and `dx` columns to the right.
 */
PICOSR_API void picosr_shift_patch(void *plane, int size, int dy, int dx);

/* Writes [outputs][PICOSR_PATCH_PIXELS] of detail. `states` has room for picosr_net_state_planes.
 *
 * Unless it is null, `kept` gets a copy of the channels as each layer reads them, and then as the tail does.
 * A level does not depend on a state's lowest bit. So in a layer's copy, that bit is set where the layer
 * passed over the pixel or its sum saturated, and then no gradient reaches the tables. */
PICOSR_API void picosr_run_patch(const picosr_net *net, int level, const uint8_t *const *taps, int8_t *states,
                                 int8_t *kept, int16_t *detail);

#endif
