/* The steps around a network that corrects colour under luma's guidance. The first size says which step it
 * is.
 *
 *   SPLIT     reads red, blue and luma, and writes Cb and Cr, as half of each difference from luma, plus 128.
 *   CHROMA    reads Cb, Cr and two rows of detail, and writes Cb and Cr with that detail added.
 *   RGB       reads the same and then red, green and blue, and writes those three with the detail added.
 *
 * The RGB step keeps each pixel's luma unchanged. That step's data is a 16-bit `share`, from 0 to 256, which
 * says how far to keep the mean of the three colours unchanged instead. The mean has less white noise than
 * luma has. A pixel gets no detail if it and both its neighbours are exactly grey.
 *
 * The compiler vectorises these loops, so every instruction set's version is this one definition. */
#ifndef PICOSR_COLOUR_H
#define PICOSR_COLOUR_H

#include "engine/stage.h"

enum { PICOSR_COLOUR_SPLIT, PICOSR_COLOUR_CHROMA, PICOSR_COLOUR_RGB };

static inline void split_block(const uint8_t *restrict colour, const uint8_t *restrict luma,
                               uint8_t *restrict out) {
    for (int x = 0; x < PICOSR_BLOCK; x++)
        out[x] = (uint8_t)((colour[x] - luma[x] + 256) >> 1);
}

static inline void spare_grey(const uint8_t *restrict cb, const uint8_t *restrict cr,
                              const int16_t *restrict detail, ptrdiff_t length, int16_t *restrict spared) {
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        const uint8_t tint = (uint8_t)((cb[x - 1] ^ 128) | (cb[x] ^ 128) | (cb[x + 1] ^ 128) |
                                       (cr[x - 1] ^ 128) | (cr[x] ^ 128) | (cr[x + 1] ^ 128));
        spared[x] = (int16_t)(detail[x] & -(tint != 0));
        spared[PICOSR_BLOCK + x] = (int16_t)(detail[length + x] & -(tint != 0));
    }
}

static inline void add_block(const uint8_t *restrict plane, const int16_t *restrict detail,
                             uint8_t *restrict out) {
    for (int x = 0; x < PICOSR_BLOCK; x++)
        out[x] = (uint8_t)picosr_clamp(plane[x] + picosr_shift_rounded(detail[x], 5), 0, 255);
}

static inline void recolour_block(const uint8_t *restrict red, const uint8_t *restrict green,
                                  const uint8_t *restrict blue, const int16_t *restrict detail, int share,
                                  uint8_t *restrict new_red, uint8_t *restrict new_green,
                                  uint8_t *restrict new_blue) {
    for (int x = 0; x < PICOSR_BLOCK; x++) {
        const int32_t cb = detail[x], cr = detail[PICOSR_BLOCK + x];
        const int32_t luma =
            -picosr_shift_rounded(share * (17 * cb + 11 * cr), 13); /* The change of luma, in 32nds. */
        const int32_t r = picosr_clamp(red[x] + picosr_shift_rounded(luma + 2 * cr, 5), 0, 255) - red[x];
        const int32_t b = picosr_clamp(blue[x] + picosr_shift_rounded(luma + 2 * cb, 5), 0, 255) - blue[x];
        const int32_t wanted = green[x] + picosr_shift_rounded(7 * luma - 65 * r - 25 * b, 7),
                      g = picosr_clamp(wanted, 0, 255);
        /* Where green has no room to hold luma still, the pixel stays as it was. */
        const int32_t changed = -((share != 0) | (g == wanted));
        new_red[x] = (uint8_t)(red[x] + (r & changed));
        new_green[x] = (uint8_t)(green[x] + ((g - green[x]) & changed));
        new_blue[x] = (uint8_t)(blue[x] + (b & changed));
    }
}

static inline int picosr_colour_share(const picosr_stage *stage) {
    return (uint8_t)stage->data[0] | (uint8_t)stage->data[1] << 8;
}

static inline void picosr_colour_row(const picosr_stage *stage) {
    const int step = stage->sizes[0], share = step == PICOSR_COLOUR_RGB ? picosr_colour_share(stage) : 0;
    const uint8_t *in[6];
    uint8_t *out[3];
    for (int i = 0; i < 6; i++)
        in[i] = picosr_input(stage, i % stage->inputs, 0);
    for (int i = 0; i < 3; i++)
        out[i] = picosr_output(stage, i % stage->outputs, 0);
    for (int x = 0; x < stage->width; x += PICOSR_BLOCK) {
        int16_t detail[2 * PICOSR_BLOCK];
        if (step != PICOSR_COLOUR_SPLIT)
            spare_grey(in[0] + x, in[1] + x, (const int16_t *)in[2] + x, stage->length, detail);
        if (step == PICOSR_COLOUR_RGB)
            recolour_block(in[3] + x, in[4] + x, in[5] + x, detail, share, out[0] + x, out[1] + x,
                           out[2] + x);
        for (int i = 0; step == PICOSR_COLOUR_CHROMA && i < 2; i++)
            add_block(in[i] + x, detail + i * PICOSR_BLOCK, out[i] + x);
        for (int i = 0; step == PICOSR_COLOUR_SPLIT && i < 2; i++)
            split_block(in[1 - i] + x, in[2] + x, out[i] + x);
    }
}

PICOSR_VERSIONS(picosr_stage_work, picosr_colour);

#endif
