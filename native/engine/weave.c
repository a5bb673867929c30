#include "engine/weave.h"

#include <string.h>

static void copy_samples(uint8_t *to, ptrdiff_t to_step, const uint8_t *from, ptrdiff_t from_step, int n) {
    if (to_step == 1 && from_step == 1)
        memcpy(to, from, (size_t)n);
    else
        for (int x = 0; x < n; x++)
            to[x * to_step] = from[x * from_step];
}

void picosr_weave_scalar(picosr_woven row, uint8_t *const *planes) {
    for (int c = 0; c < row.count; c++)
        copy_samples(row.samples + c * row.channel, row.pixel, planes[c], 1, row.n);
}

void picosr_unweave_scalar(picosr_woven row, uint8_t *const *planes) {
    for (int c = 0; c < row.count; c++)
        copy_samples(planes[c], 1, row.samples + c * row.channel, row.pixel, row.n);
}
