/* Turns the amounts that a user sets into traits. Each amount stands for a group of traits, and is spread
 * evenly over the range in which the model gives a sound picture. */
#include "adapt/adapter.h"

enum {
    AMOUNT_FULL = 256,
    AMOUNT_EVIDENT = 40, /* Below this, a group's measured mixture is blended with its usual one. */
    AMOUNT_HIDING = 64   /* So much blur hides how the picture was shrunk or sharpened. */
};
enum { GROUP_NONE, GROUP_NOISE, GROUP_BLUR, GROUP_BLOCKS };
enum { RANGE_RESTORER, RANGE_ENLARGER, RANGE_REDRAWER, RANGES };

static const struct {
    uint8_t group;
    uint8_t usual;        /* The trait's part of its group in a picture that shows none of the group. */
    uint8_t most[RANGES]; /* The trait at an amount of 1. */
} amount_rules[PICOSR_TRAITS] = {
    [PICOSR_BLUR] = {GROUP_BLUR, 40, {150, 120, 140}},
    [PICOSR_NOISE] = {GROUP_NOISE, 15, {220, 125, 160}},
    [PICOSR_GRAIN] = {GROUP_NOISE, 40, {125, 125, 160}},
    [PICOSR_COLOUR_NOISE] = {GROUP_NOISE, 30, {220, 220, 220}},
    [PICOSR_COLOUR_GRAIN] = {GROUP_NOISE, 30, {130, 130, 160}},
    [PICOSR_JPEG] = {GROUP_BLOCKS, 40, {255, 180, 180}},
    [PICOSR_CODEC] = {GROUP_BLOCKS, 0, {190, 190, 190}},
};

static int range_of(const picosr_model *model) {
    for (int i = 0; i < picosr_header_of(model)->stages; i++)
        if (picosr_records(model)[i].kind == PICOSR_KIND_guide)
            return RANGE_REDRAWER;
    return model->scale > 1 ? RANGE_ENLARGER : RANGE_RESTORER;
}

/* Scales a group's traits together, until the one that is nearest to its most is `amount` of the way there.
 */
static void set_group(picosr_traits *traits, int group, int range, int amount) {
    int mixture[PICOSR_TRAITS] = {0}, peak = 0, part = 0, most = 1;
    if (amount < 0)
        return;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (amount_rules[i].group == group)
            peak = picosr_max(peak, traits->of[i]);
    for (int i = 0; i < PICOSR_TRAITS; i++) {
        if (amount_rules[i].group != group)
            continue;
        mixture[i] =
            traits->of[i] + amount_rules[i].usual * picosr_max(0, AMOUNT_EVIDENT - peak) / AMOUNT_EVIDENT;
        if (mixture[i] * most > part * amount_rules[i].most[range])
            part = mixture[i], most = amount_rules[i].most[range];
    }
    const int32_t gain = picosr_clamp(amount, 0, AMOUNT_FULL) * most, divisor = AMOUNT_FULL * part;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (amount_rules[i].group == group)
            traits->of[i] = (uint8_t)((mixture[i] * gain + divisor / 2) / divisor);
}

void picosr_set_amounts(const picosr_model *model, const picosr_amounts *amounts, picosr_traits *traits) {
    const int range = range_of(model);
    set_group(traits, GROUP_NOISE, range, amounts->denoise);
    set_group(traits, GROUP_BLUR, range, amounts->deblur);
    set_group(traits, GROUP_BLOCKS, range, amounts->deblock);
    const int shown = AMOUNT_HIDING - (amounts->deblur < 0 ? 0 : traits->of[PICOSR_BLUR]);
    for (int i = PICOSR_ALIASING; i <= PICOSR_LIGHT; i++)
        traits->of[i] = (uint8_t)(traits->of[i] * picosr_max(0, shown) / AMOUNT_HIDING);
}
