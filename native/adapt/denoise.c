#include "adapt/denoise.h"

/* A trait of noise is 36 times the root of a sigma, so a variance goes by its fourth power. Here sigmas are
 * in 81sts of a level, and variances in the squares of those, which are under 2^24. */
enum { SIGMA_ONE = 81 };

static int32_t whole_root(int32_t value) {
    int32_t root = 0;
    for (int32_t bit = 1 << 14; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= value)
            root += bit;
    return root + (value - root * root > root);
}

static int32_t sigma_of(int trait) { return (trait * trait + 8) / 16; }
static int32_t variance_of(int trait) { return sigma_of(trait) * sigma_of(trait); }
static uint8_t trait_of_sigma(int32_t sigma) { return (uint8_t)picosr_clamp(whole_root(16 * sigma), 0, 255); }

static int compression_of(picosr_traits traits) {
    return picosr_max(traits.of[PICOSR_JPEG], traits.of[PICOSR_CODEC]);
}

picosr_denoising picosr_denoising_for(picosr_traits traits, int smaller) {
    enum { SEEN = 360 * SIGMA_ONE, ROUND_TRIP = 512 }; /* The gain times the sigma, and times the loss. */
    const uint8_t *of = traits.of;
    const int32_t marks = 2 * compression_of(traits);
    const int32_t sigma = whole_root(variance_of(of[PICOSR_NOISE]) + variance_of(of[PICOSR_GRAIN]) +
                                     variance_of(of[PICOSR_COLOUR_NOISE]) / 6 +
                                     variance_of(of[PICOSR_COLOUR_GRAIN]) / 3 + marks * marks);
    picosr_denoising set = {picosr_clamp((SEEN + sigma / 2) / picosr_max(1, sigma), 6, 127), 0, {{0}}};
    /* The smaller of the two is rounded first, so that their product stays close. */
    set.loss = (ROUND_TRIP + set.gain / 2) / set.gain;
    if (set.loss < set.gain)
        set.gain = picosr_clamp((ROUND_TRIP + set.loss / 2) / set.loss, 1, 127);
    for (int i = 0; i < 4; i++)
        set.conditions.of[picosr_noises[i]] =
            (uint8_t)picosr_clamp(sigma_of(of[picosr_noises[i]]) * set.gain / (SEEN / 160), 0, 255);
    set.conditions.of[PICOSR_BLUR] = trait_of_sigma(sigma);
    set.conditions.of[PICOSR_ALIASING] = (uint8_t)(160 - 80 * picosr_clamp(smaller, 0, 2));
    set.conditions.of[PICOSR_JPEG] = of[PICOSR_JPEG], set.conditions.of[PICOSR_CODEC] = of[PICOSR_CODEC];
    return set;
}

picosr_traits picosr_halve_noise(picosr_traits traits) {
    /* These are in 64ths: the share of white noise's variance that stays, and for luma and then for colour,
     * the shares of grain's that turn white and that stay grain. */
    enum { WHITE_STAYS = 14 };
    static const uint8_t whitens[2] = {36, 30}, stays[2] = {15, 32};
    for (int i = 0; i < 2; i++) {
        uint8_t *white = traits.of + picosr_noises[2 * i], *grain = traits.of + picosr_noises[2 * i + 1];
        const int32_t coarse = variance_of(*grain);
        *white = trait_of_sigma(whole_root((WHITE_STAYS * variance_of(*white) + whitens[i] * coarse) / 64));
        *grain = trait_of_sigma(whole_root(stays[i] * coarse / 64));
    }
    traits.of[PICOSR_JPEG] /= 2, traits.of[PICOSR_CODEC] /= 2;
    return traits;
}

picosr_traits picosr_weaken_noise(picosr_traits traits, int strength) {
    for (int i = 0; i < 4; i++) {
        uint8_t *trait = traits.of + picosr_noises[i];
        *trait = (uint8_t)whole_root(*trait * *trait * strength / 256);
    }
    traits.of[PICOSR_JPEG] = (uint8_t)(traits.of[PICOSR_JPEG] * strength / 256);
    traits.of[PICOSR_CODEC] = (uint8_t)(traits.of[PICOSR_CODEC] * strength / 256);
    return traits;
}

picosr_traits picosr_after_denoising(picosr_traits traits) {
    const int before = picosr_max(traits.of[PICOSR_NOISE], traits.of[PICOSR_GRAIN]);
    for (int i = 0; i < 4; i++)
        traits.of[picosr_noises[i]] = 0;
    traits.of[PICOSR_JPEG] = traits.of[PICOSR_CODEC] = 0;
    traits.of[PICOSR_NOISE] = (uint8_t)picosr_max(0, before / 2 - 30);
    traits.of[PICOSR_ALIASING] =
        (uint8_t)picosr_max(traits.of[PICOSR_ALIASING], picosr_clamp(before - 80, 0, 70));
    return traits;
}

int picosr_noisiness(picosr_traits traits) {
    int most = 0;
    for (int i = 0; i < 4; i++)
        most = picosr_max(most, traits.of[picosr_noises[i]]);
    return picosr_max(0, most - picosr_max(0, compression_of(traits) - 60) / 4);
}

/* Noise that is independent in R, G and B has 1.5 times its sigma in luma there, and grey noise the same. */
int picosr_clipped_sigma(picosr_traits traits) {
    const int32_t luma = variance_of(traits.of[PICOSR_NOISE]),
                  colour = variance_of(traits.of[PICOSR_COLOUR_NOISE]);
    return whole_root(luma + 5 * (colour < luma ? colour : luma) / 4) / SIGMA_ONE;
}
