#include "simd/simd.h"
#include "stages/luma/luma.h"

void VERSION(picosr_luma)(const picosr_stage *stage) {
    const uint8_t *red = picosr_input(stage, 0, 0), *green = picosr_input(stage, 1, 0),
                  *blue = picosr_input(stage, 2, 0);
    uint8_t *out = picosr_output(stage, 0, 0);
    for (int x = 0, n = stage->width; x < n; x += V) {
        Wide sums = add_weighted(wide_zeros(), pair(load(red + x), load(green + x)),
                                 two_weights(PICOSR_RED, PICOSR_GREEN));
        sums = add_weighted(sums, pair(load(blue + x), zeros()), two_weights(PICOSR_BLUE, 0));
        store(out + x, narrow_u8(scale_wide(sums, wide(splat16(1 << 8), splat16(1 << 8)))));
    }
}
