/* Mixes three planes into one or three others, as when colours change their basis. The sizes are the number
 * of outputs; whether the stage also reads three rows of detail, which it first adds to the planes; and
 * whether it fills the model's padding with the picture's mirror image. Repeating a noisy edge there would
 * make streaks, which a denoiser keeps as lines.
 *
 * The stage's data is a picosr_mixing. Planes are mixed about their middle level, 128. */
#ifndef PICOSR_MIX_H
#define PICOSR_MIX_H

#include "engine/stage.h"

typedef struct {
    /* Noise that was clipped at black and white has pulled the mean towards grey. The result is pushed back
     * out by as much as noise of this sigma pulls, for a sigma up to PICOSR_MOST_CLIPPED. */
    uint8_t clipped;
    uint8_t weights[3][3][2]; /* [output][input], in 16384ths, as int16 with the low byte first. */
} picosr_mixing;

enum { PICOSR_MOST_CLIPPED = 80, PICOSR_MIRRORED = 8 /* The steps of padding that can be mirrored. */ };

/* Gives an input's present row. A stage that does not mirror has no border, and so stays on that row. */
static inline const uint8_t *picosr_mix_input(const picosr_stage *stage, int input) {
    const picosr_plane *plane = stage->in[input];
    const int inwards = picosr_clamp(stage->y, plane->top, plane->bottom) - stage->y;
    return picosr_input(stage, input, picosr_clamp(2 * inwards, -stage->border, stage->border));
}

static inline int picosr_mix_weight(const picosr_stage *stage, int output, int input) {
    const uint8_t *bytes = ((const picosr_mixing *)stage->data)->weights[output][input];
    return picosr_max(-INT16_MAX, ((bytes[0] | bytes[1] << 8) ^ 0x8000) - 0x8000);
}

/* Two hinges fit the inverse of a clipped Gaussian's mean. They begin 1.56 and 0.81 sigmas from either end
 * of the range, and their slopes are a sixth and a half. Levels are in 16ths, from the middle. */
static inline int picosr_hinge_place(const picosr_stage *stage, int hinge) {
    return 2040 - (hinge ? 13 : 25) * ((const picosr_mixing *)stage->data)->clipped;
}
static inline int picosr_hinge_slope(int hinge) { return hinge ? 16384 : 5461; }

#endif
