/* Puts a picture's traits into words. */
#include "inspect/inspect.h"

#include <string.h>

enum { SLIGHT = 30 };

static void append(picosr_summary *summary, const char *words) {
    size_t length = 0;
    while (summary->text[length])
        length++;
    while (*words && length + 1 < sizeof summary->text)
        summary->text[length++] = *words++;
}

/* Adds a finding to the list if its `trait` is noticeable. A `number` from 1 to 999 follows the words. */
static void mention(picosr_summary *summary, int trait, const char *words, int number) {
    char digits[5] = {0}, *first = digits + 4;
    if (trait < PICOSR_NOTICEABLE)
        return;
    for (; number; number /= 10)
        *--first = (char)('0' + number % 10);
    append(summary, summary->text[0] ? ", " : "");
    append(summary, words);
    append(summary, first);
}

static void mention_by_size(picosr_summary *summary, int trait, const char *words) {
    mention(summary, trait, trait < SLIGHT ? "slight " : "", 0);
    append(summary, trait < PICOSR_NOTICEABLE ? "" : words);
}

/* A trait of noise is 36 times the root of a sigma. Noise that is independent in R, G and B has 2.25 times
 * the variance in each that it has in luma, and grey noise has the same. */
static int channel_sigma(int luma, int colour) {
    const int32_t in_luma = luma * luma / 8,
                  in_colour = picosr_clamp(colour, 0, luma) * picosr_clamp(colour, 0, luma) / 8,
                  variance = in_luma * in_luma + in_colour * in_colour / 4 * 5;
    int sigma = 1;
    while ((162 * sigma + 81) * (162 * sigma + 81) < variance)
        sigma++;
    return sigma;
}

static int nearest_quality(const uint8_t *floors, int jpeg) {
    int nearest = 1;
    for (int quality = 2; quality <= 100; quality++)
        if (picosr_distance(floors[quality], jpeg) < picosr_distance(floors[nearest], jpeg))
            nearest = quality;
    return nearest;
}

picosr_status picosr_summarise(const picosr_model *model, const picosr_traits *traits,
                               picosr_summary *summary) {
    picosr_adapter adapter;
    if (!picosr_find_adapter(model, &adapter))
        return PICOSR_NOT_ADAPTIVE;
    const uint8_t *of = traits->of;
    const int codec = of[PICOSR_CODEC], noise = of[PICOSR_NOISE];
    memset(summary, 0, sizeof *summary);
    mention(summary, of[PICOSR_JPEG], "JPEG near quality ", nearest_quality(adapter.floors, of[PICOSR_JPEG]));
    mention(summary, codec,
            codec < 90    ? "light compression"
            : codec > 140 ? "heavy compression"
                          : "compression",
            0);
    if (noise >= SLIGHT)
        mention(summary, noise, "noise of sigma ", channel_sigma(noise, of[PICOSR_COLOUR_NOISE]));
    else
        mention_by_size(summary, noise, "noise");
    mention_by_size(summary, of[PICOSR_GRAIN], "grain");
    /* Noise is expected to have colour. That is worth a word where the colours have much the most. */
    const int in_colour = picosr_max(of[PICOSR_COLOUR_NOISE], of[PICOSR_COLOUR_GRAIN]);
    if (in_colour >= SLIGHT && 3 * in_colour > 4 * picosr_max(noise, of[PICOSR_GRAIN]))
        mention(summary, in_colour, "colour noise", 0);
    mention_by_size(summary, of[PICOSR_BLUR], "blur");
    if (model->scale > 1) { /* How a picture was shrunk matters only to enlarging it. */
        if (of[PICOSR_SHARPENING] > picosr_kept_sharpening(model))
            mention(summary, of[PICOSR_SHARPENING], "sharpening", 0);
        mention_by_size(summary, of[PICOSR_ALIASING], "aliasing");
    }
    append(summary, summary->text[0] ? "" : "a clean source");
    return PICOSR_OK;
}
