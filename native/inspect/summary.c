/* Puts a picture's traits into words. */
#include "inspect/inspect.h"

#include <string.h>

/* A trait below this is not mentioned, since it is mostly the picture's own look. */
enum { NOTICEABLE = 30 };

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
    if (trait < NOTICEABLE)
        return;
    for (; number; number /= 10)
        *--first = (char)('0' + number % 10);
    append(summary, summary->text[0] ? ", " : "");
    append(summary, words);
    append(summary, first);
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
    /* Luma's sigma is (noise / 36)^2, and that of each of three independent channels is 1.5 times as much. */
    mention(summary, noise, "noise of sigma ", (noise * noise + 432) / 864);
    mention(summary, of[PICOSR_GRAIN], "grain", 0);
    mention(summary, of[PICOSR_BLUR], "blur", 0);
    if (of[PICOSR_SHARPENING] > picosr_kept_sharpening(model))
        mention(summary, of[PICOSR_SHARPENING], "sharpening", 0);
    mention(summary, of[PICOSR_ALIASING], "aliasing", 0);
    append(summary, summary->text[0] ? "" : "a clean source");
    return PICOSR_OK;
}
