#include "stages/mix/mix.h"

static int add_words(int a, int b) { return picosr_clamp(a + b, INT16_MIN, INT16_MAX); }

/* This is not in the header, which the adapter includes even where an export has no such stage. */
PICOSR_VERSIONS(picosr_stage_work, picosr_mix_planes);

void picosr_mix_planes_scalar(const picosr_stage *stage) {
    const uint8_t *in[3] = {picosr_mix_input(stage, 0), picosr_mix_input(stage, 1),
                            picosr_mix_input(stage, 2)};
    const int16_t *detail = stage->sizes[1] ? (const int16_t *)picosr_input(stage, 3, 0) : NULL;
    for (int o = 0; o < stage->outputs; o++) {
        uint8_t *out = picosr_output(stage, o, 0);
        for (int x = 0; x < stage->width; x++) {
            int sum = 0;
            for (int i = 0; i < 3; i++) {
                const int value =
                    add_words(32 * (in[i][x] - 128), detail ? detail[i * stage->length + x] : 0);
                sum = add_words(sum, picosr_shift_rounded(value * picosr_mix_weight(stage, o, i), 15));
            }
            int pushed = sum = picosr_clamp(sum, -2048, 2048);
            for (int hinge = 0; hinge < 2; hinge++) {
                const int place = picosr_hinge_place(stage, hinge),
                          beyond = sum - picosr_clamp(sum, -place, place);
                pushed += picosr_shift_rounded(beyond * picosr_hinge_slope(hinge), 15);
            }
            out[x] = (uint8_t)picosr_clamp(128 + picosr_shift_rounded(pushed, 4), 0, 255);
        }
    }
}

/* The padding is as wide as it is high. */
static void mix_and_mirror(const picosr_stage *stage) {
    const int first = stage->in[0]->top, last = stage->width - 1 - first;
    PICOSR_CHOOSE(picosr_mix_planes, stage->level)(stage);
    for (int o = 0; o < stage->outputs && first <= last; o++) {
        uint8_t *out = picosr_output(stage, o, 0);
        for (int x = 1; x <= first; x++) {
            out[first - x] = out[picosr_clamp(first + x, first, last)];
            out[last + x] = out[picosr_clamp(last - x, first, last)];
        }
    }
}

int picosr_mix_stage(picosr_stage *stage) {
    const int outputs = stage->sizes[0];
    picosr_declare(stage, 3 + (stage->sizes[1] != 0), outputs, 1);
    stage->takes[3] = PICOSR_DETAIL(3);
    stage->border = stage->sizes[2] ? 2 * PICOSR_MIRRORED : 0;
    stage->run = stage->sizes[2] ? mix_and_mirror : PICOSR_CHOOSE(picosr_mix_planes, stage->level);
    return (outputs == 1 || outputs == 3) && stage->data_size == sizeof(picosr_mixing) &&
           ((const picosr_mixing *)stage->data)->clipped <= PICOSR_MOST_CLIPPED;
}
