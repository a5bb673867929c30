/* Runs a layer with an exit on a row's rough pixels alone, gathered side by side so that every vector is
 * full.
 *
 * A channel that never shifts stays gathered through all the layers that share an exit. A channel that shifts
 * meets other pixels in each layer, so it is gathered before the layer and put back after it. The bytes are
 * those of picosr_layer, and the portable version is just that. */
#ifndef PICOSR_GATHER_H
#define PICOSR_GATHER_H

#include "stages/net/net.h"

/* After its roughness, a row of states has these planes, which say where its rough pixels are. Then it has a
 * plane for the gathered states of each channel that never shifts. */
enum { PICOSR_GATHER_INDICES = 1, PICOSR_SPREAD_INDICES, PICOSR_ROUGH_PLACES, PICOSR_STILL_STATES };

typedef struct {
    int channels, shifting; /* No channel from `shifting` on ever shifts. */
    int stride;             /* The bytes from one plane to the next. */
    int8_t *moving;         /* A plane for the gathered states of each channel that shifts. */
} picosr_gathering;

/* `begins` and `ends` say whether the layers before and after this one have another exit than `least`. */
typedef void picosr_rough_layer_work(const int8_t *tables, const picosr_gathering *gathering,
                                     int8_t *const *state, int least, int n, int begins, int ends);
PICOSR_VBMI_VERSIONS(picosr_rough_layer_work, picosr_rough_layer);

#endif
