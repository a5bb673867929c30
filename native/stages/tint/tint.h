/* Joins the detail of luma and of chroma into the detail of each output channel. Its sizes are the scale, and
 * whether the channels are R, G and B rather than Y, Cb and Cr.
 *
 * The stage reads the guide stage's two slopes, luma's detail, and the detail of Cb and of Cr. Each of those
 * two has one row more, the gate, which scales the slope: 0 keeps it, and -256 cancels it. Chroma gets its
 * own detail, plus luma's times the gated slope.
 *
 * The compiler vectorises these loops, so every instruction set's version is this one definition. */
#ifndef PICOSR_TINT_H
#define PICOSR_TINT_H

#include "engine/stage.h"

#include <string.h>

static inline int16_t saturated_detail(int32_t detail) {
    return (int16_t)picosr_clamp(detail, INT16_MIN, INT16_MAX);
}

static inline void gate_slopes(const uint8_t *restrict slopes, const int16_t *restrict gates,
                               int16_t *restrict gated) {
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        const int16_t slope = (int16_t)(slopes[x] - 128);
        gated[x] = (int16_t)picosr_clamp(slope + picosr_shift_rounded(slope * gates[x], 8), -255, 255);
    }
}

static inline void follow_luma(const int16_t *restrict own, const int16_t *restrict slopes,
                               const int16_t *restrict luma, int16_t *restrict out) {
    for (int x = 0; x < PICOSR_BLOCK; x++)
        out[x] = saturated_detail(own[x] + picosr_shift_rounded(slopes[x] * luma[x], 6));
}

/* Cb and Cr are half of blue's and red's difference from luma, and green makes up the luma. The three planes
 * come as Y, Cb and Cr, and are changed in place. */
static inline void detail_to_rgb(int16_t *restrict first, int16_t *restrict second, int16_t *restrict third) {
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        const int16_t luma = first[x], cb = second[x], cr = third[x];
        first[x] = saturated_detail(luma + 2 * cr);
        second[x] = saturated_detail(luma - picosr_shift_rounded(102 * cb + 259 * cr, 8));
        third[x] = saturated_detail(luma + 2 * cb);
    }
}

static inline void picosr_tint_row(const picosr_stage *stage) {
    const ptrdiff_t length = stage->length, gate = length * stage->sizes[0] * stage->sizes[0];
    const uint8_t *slopes[2] = {picosr_input(stage, 0, 0), picosr_input(stage, 1, 0)};
    const int16_t *in[3];
    int16_t *out[3];
    for (int c = 0; c < 3; c++) {
        in[c] = (const int16_t *)picosr_input(stage, 2 + c, 0);
        out[c] = (int16_t *)picosr_output(stage, c, 0);
    }
    for (ptrdiff_t first = 0; first < length; first += PICOSR_BLOCK) {
        int16_t gated[2][PICOSR_BLOCK];
        for (int c = 0; c < 2; c++)
            gate_slopes(slopes[c] + first, in[1 + c] + gate + first, gated[c]);
        for (ptrdiff_t at = first; at < gate; at += length) {
            memcpy(out[0] + at, in[0] + at, sizeof gated[0]);
            for (int c = 1; c < 3; c++)
                follow_luma(in[c] + at, gated[c - 1], in[0] + at, out[c] + at);
            if (stage->sizes[1])
                detail_to_rgb(out[0] + at, out[1] + at, out[2] + at);
        }
    }
}

PICOSR_VERSIONS(picosr_stage_work, picosr_tint);

#endif
