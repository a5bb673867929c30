/* Suits a denoiser to a picture's noise. A denoiser is one table network that runs at several sizes, from the
 * smallest up, and is blended for the noise that each size has. */
#ifndef PICOSR_DENOISE_H
#define PICOSR_DENOISE_H

#include "engine/stage.h"

/* The traits of noise: white noise and grain, in luma and then in colour. */
static const uint8_t picosr_noises[4] = {PICOSR_NOISE, PICOSR_GRAIN, PICOSR_COLOUR_NOISE,
                                         PICOSR_COLOUR_GRAIN};

/* How the network is set for some noise. Its head is scaled by `gain` and its tail back by `loss`, both in
 * 32nds, so that its layers see noise of one size whatever the picture's is. */
typedef struct {
    int gain, loss;
    /* The blend reads these in place of the traits. Each kind of noise is given as the layers see it, and the
     * marks of compression as they were. The place of blur holds the size of all the noise, and that of
     * aliasing how few smaller sizes have been cleaned before this one. */
    picosr_traits conditions;
} picosr_denoising;

/* `smaller` is the number of sizes below this one. */
PICOSR_API picosr_denoising picosr_denoising_for(picosr_traits traits, int smaller);

/* Gives the noise and the compression that are left once a picture has been halved by the shrink stage. */
PICOSR_API picosr_traits picosr_halve_noise(picosr_traits traits);

/* Gives the traits with the sigma of each kind of noise scaled by `strength`, in 256ths. */
PICOSR_API picosr_traits picosr_weaken_noise(picosr_traits traits, int strength);

/* Gives the traits for the network that follows the denoiser. Compression is gone. Strong noise leaves traces
 * that are not worth sharpening, and so counts as faint noise and a little aliasing. */
PICOSR_API picosr_traits picosr_after_denoising(picosr_traits traits);

/* Gives the greatest trait of noise, less an allowance for compression, whose own marks look like noise. */
PICOSR_API int picosr_noisiness(picosr_traits traits);

/* Gives the sigma that white noise has in each of R, G and B, where clipping at black and white acts on it.
 */
PICOSR_API int picosr_clipped_sigma(picosr_traits traits);

#endif
