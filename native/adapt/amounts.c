/* Turns the amounts that a user sets into traits. Each amount stands for a group of traits, and is spread
 * over the range in which the model gives a sound picture. Beyond what it was trained on, a network prints
 * its grid and tints edges, and too much deblurring of a sharp picture overflows its sums. */
#include "adapt/adapter.h"
#include "adapt/denoise.h"

enum {
    AMOUNT_FULL = 256,
    AMOUNT_FAINT = 16,   /* Up to this amount of denoising, a denoiser would do too much. */
    AMOUNT_QUIET = 60,   /* What a denoiser leaves of this much noise can be deblurred in full. */
    AMOUNT_LOUD = 150,   /* Set for more noise than this, a denoiser's unclipping crushes clean shadows. */
    AMOUNT_BLOTCHY = 90, /* Set for more colour grain than this, a denoiser drains small patches of colour. */
    AMOUNT_DRAINING = 60, /* The same limit for a redrawing model. */
    AMOUNT_EVIDENT = 40,  /* Below this, a group's measured mixture is blended with its usual one. */
    AMOUNT_HIDING = 64    /* So much blur hides how the picture was shrunk or sharpened. */
};
enum { GROUP_NONE, GROUP_NOISE, GROUP_BLOCKS };
enum { RANGE_RESTORER, RANGE_ENLARGER, RANGE_REDRAWER, RANGES };

static const struct {
    uint8_t group;
    uint8_t most[RANGES];  /* The trait at an amount of 1. */
    uint8_t usual[RANGES]; /* The trait's part of its group in a picture that shows none of the group. */
} amount_rules[PICOSR_TRAITS] = {
    [PICOSR_BLUR] = {GROUP_NONE, {115, 100, 88}, {0}},
    [PICOSR_NOISE] = {GROUP_NOISE, {180, 125, 150}, {40, 40, 40}},
    [PICOSR_GRAIN] = {GROUP_NOISE, {125, 100, 150}, {0, 0, 36}},
    [PICOSR_COLOUR_NOISE] = {GROUP_NOISE, {220, 220, 220}, {40, 40, 40}},
    [PICOSR_COLOUR_GRAIN] = {GROUP_NOISE, {130, 130, 160}, {0, 0, 30}},
    [PICOSR_JPEG] = {GROUP_BLOCKS, {255, 170, 170}, {40, 40, 40}},
    [PICOSR_CODEC] = {GROUP_BLOCKS, {190, 190, 190}, {0}},
};

/* How many traits a network can take at their most together, in quarters. */
static const uint8_t amount_room[RANGES] = {5, 7, 12};

static int range_of(const picosr_model *model) {
    return picosr_redraws(model) ? RANGE_REDRAWER : model->scale > 1 ? RANGE_ENLARGER : RANGE_RESTORER;
}

/* An enlarger undoes the softening of a shrink, which would add to a picture's sharpening. With these traits
 * it gives sharpened pictures the contrast and the overshoot that Lanczos interpolation does. */
int picosr_kept_sharpening(const picosr_model *model) {
    return model->scale == 1 ? 0 : range_of(model) == RANGE_REDRAWER ? 62 : 55;
}

static int peak_of(const picosr_traits *traits, int group) {
    int peak = 0;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (amount_rules[i].group == group)
            peak = picosr_max(peak, traits->of[i]);
    return peak;
}

/* Scales a group's traits together, until the one nearest to its most is `amount` of the way there. */
static void set_group(picosr_traits *traits, int group, int range, int amount) {
    const int peak = peak_of(traits, group);
    int mixture[PICOSR_TRAITS] = {0}, part = 0, most = 1;
    for (int i = 0; i < PICOSR_TRAITS; i++) {
        if (amount_rules[i].group != group)
            continue;
        mixture[i] = traits->of[i] +
                     amount_rules[i].usual[range] * picosr_max(0, AMOUNT_EVIDENT - peak) / AMOUNT_EVIDENT;
        if (mixture[i] * most > part * amount_rules[i].most[range])
            part = mixture[i], most = amount_rules[i].most[range];
    }
    const int32_t gain = picosr_clamp(amount, 0, AMOUNT_FULL) * most, divisor = AMOUNT_FULL * part;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (amount_rules[i].group == group)
            traits->of[i] = (uint8_t)((mixture[i] * gain + divisor / 2) / divisor);
}

/* The noise for a model that has no denoiser, or that has one only for strong noise. With a denoiser, the
 * range is stretched to go beyond the noise that is measured. */
static void set_noise(picosr_traits *traits, int range, int has_denoiser, int amount) {
    const int32_t measured = picosr_max(traits->of[PICOSR_NOISE], traits->of[PICOSR_GRAIN]),
                  full = amount_rules[PICOSR_NOISE].most[range],
                  stretched = has_denoiser ? picosr_max(full, measured + measured / 8) : full;
    const int32_t most = picosr_max(traits->of[PICOSR_COLOUR_GRAIN], AMOUNT_DRAINING),
                  blotches = (most * picosr_clamp(amount, 0, AMOUNT_FULL) + AMOUNT_FULL / 2) / AMOUNT_FULL;
    set_group(traits, GROUP_NOISE, range, amount);
    for (int i = 0; i < 4; i++) {
        uint8_t *trait = traits->of + picosr_noises[i];
        *trait = (uint8_t)picosr_clamp(*trait * stretched / full, 0, 255);
    }
    if (range == RANGE_REDRAWER)
        traits->of[PICOSR_COLOUR_GRAIN] = (uint8_t)picosr_clamp(traits->of[PICOSR_COLOUR_GRAIN], 0, blotches);
}

/* Noise hides compression, so a denoiser has learned only so much of it, and one kind at a time. A mixture of
 * JPEG and a video codec shares the range of one. */
static void set_denoiser_blocks(picosr_traits *traits, int amount) {
    const int both = traits->of[PICOSR_JPEG] + traits->of[PICOSR_CODEC];
    set_group(traits, GROUP_BLOCKS, RANGE_ENLARGER,
              3 * picosr_clamp(amount, 0, AMOUNT_FULL) * peak_of(traits, GROUP_BLOCKS) /
                  (4 * picosr_max(1, both)));
}

/* A denoiser runs from a noisiness of `least` on. Below that the other networks take the noise, and at a
 * third of it they do as much as the denoiser does at first. So the amounts leap over the rest, where a
 * greater amount would do less. The traits of compression must be set already, since they count in the
 * noisiness. */
static void set_denoiser_noise(picosr_traits *traits, int least, int amount) {
    const int32_t measured = peak_of(traits, GROUP_NOISE);
    const int blotches = picosr_max(traits->of[PICOSR_COLOUR_GRAIN], AMOUNT_BLOTCHY);
    set_group(traits, GROUP_NOISE, RANGE_RESTORER, AMOUNT_FULL);
    const int32_t full = peak_of(traits, GROUP_NOISE),
                  most = picosr_clamp(measured + measured / 8, picosr_clamp(full, 0, AMOUNT_LOUD), 255),
                  first = least + full - picosr_noisiness(*traits),
                  steps = picosr_clamp(amount, 0, AMOUNT_FULL) - AMOUNT_FAINT;
    const int32_t peak = steps <= 0 ? least * amount / (3 * AMOUNT_FAINT)
                                    : first + (most - first) * steps / (AMOUNT_FULL - AMOUNT_FAINT);
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (amount_rules[i].group == GROUP_NOISE)
            traits->of[i] = (uint8_t)picosr_clamp((traits->of[i] * peak + full / 2) / full, 0, 255);
    traits->of[PICOSR_COLOUR_GRAIN] =
        (uint8_t)picosr_clamp(traits->of[PICOSR_COLOUR_GRAIN], 0, picosr_max(blotches, first));
}

/* A picture that is measured to be softer than the range can take all of that. A slight blur takes off
 * contrast by the square of its sigma, so the curve 3a / (2 + a) makes even steps look even. */
static void set_blur(picosr_traits *traits, int range, int amount) {
    const int32_t most = picosr_max(traits->of[PICOSR_BLUR], amount_rules[PICOSR_BLUR].most[range]),
                  steps = picosr_clamp(amount, 0, AMOUNT_FULL),
                  blur = 3 * most * steps / (2 * AMOUNT_FULL + steps);
    traits->of[PICOSR_BLUR] = (uint8_t)blur;
    for (int i = PICOSR_ALIASING; i <= PICOSR_LIGHT; i++)
        traits->of[i] = (uint8_t)(traits->of[i] * picosr_max(0, AMOUNT_HIDING - blur) / AMOUNT_HIDING);
}

/* Gives the sum of the squares of luma's traits, each in 256ths of its most. */
static int32_t load_of(const picosr_traits *traits, int range) {
    int32_t load = 0;
    for (int i = 0; i <= PICOSR_CODEC; i++)
        if (amount_rules[i].most[range]) {
            const int32_t share = AMOUNT_FULL * traits->of[i] / amount_rules[i].most[range];
            load += share * share;
        }
    return load;
}

void picosr_set_amounts(const picosr_model *model, const picosr_amounts *amounts, picosr_traits *traits) {
    const int range = range_of(model);
    const int32_t room =
        picosr_max(load_of(traits, range), amount_room[range] * (AMOUNT_FULL * AMOUNT_FULL / 4));
    picosr_adapter adapter;
    const int has_denoiser = picosr_find_adapter(model, &adapter) && adapter.denoiser.sizes;
    const int sets_denoiser = amounts->denoise >= 0 && has_denoiser && range != RANGE_REDRAWER;
    if (amounts->deblock >= 0)
        set_group(traits, GROUP_BLOCKS, range, amounts->deblock);
    if (amounts->denoise >= 0 && !sets_denoiser)
        set_noise(traits, range, has_denoiser, amounts->denoise);
    const int denoises = sets_denoiser ? amounts->denoise > AMOUNT_FAINT
                                       : has_denoiser && picosr_denoises(model, &adapter, *traits);
    if (denoises && amounts->deblock >= 0)
        set_denoiser_blocks(traits, amounts->deblock);
    if (sets_denoiser)
        set_denoiser_noise(traits, adapter.denoiser.least, amounts->denoise);
    if (amounts->deblur >= 0)
        set_blur(traits, range, amounts->deblur);
    /* A denoiser takes all the noise and compression, but a tier's deblurring would bring out what it leaves.
     * A redrawing model has learned to deblur through noise. */
    if (denoises) {
        const int noise = picosr_max(AMOUNT_QUIET, peak_of(traits, GROUP_NOISE));
        if (range != RANGE_REDRAWER && (amounts->denoise >= 0 || amounts->deblur >= 0))
            traits->of[PICOSR_BLUR] = (uint8_t)(traits->of[PICOSR_BLUR] * AMOUNT_QUIET / noise);
        return;
    }
    /* A mixture that is too much for the network keeps its proportions, and is eased as a whole. */
    const picosr_traits asked = *traits;
    for (int share = AMOUNT_FULL - 1; load_of(traits, range) > room; share--)
        for (int i = 0; i < PICOSR_TRAITS; i++)
            traits->of[i] = (uint8_t)((asked.of[i] * share + AMOUNT_FULL / 2) / AMOUNT_FULL);
}
