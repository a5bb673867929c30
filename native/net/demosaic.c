/* Demosaicing with a table network. Its planes are the four samples of each RGGB cell, and its detail is
 * added to a linear estimate of the eight that the cell lacks. */
#include "net.h"

int picosr_net_demosaic(picosr_net_stream *s, const uint8_t *upper, const uint8_t *lower, uint8_t *out,
                        ptrdiff_t stride) {
    const uint8_t *rows[4 * 3];

    s->kernels->unzip(upper, picosr_net_input(s, 0), picosr_net_input(s, 1), s->width);
    s->kernels->unzip(lower, picosr_net_input(s, 2), picosr_net_input(s, 3), s->width);
    if (!picosr_net_push(s))
        return 0;
    for (int plane = 0; plane < 4; plane++)
        for (int dy = -1; dy <= 1; dy++)
            rows[3 * plane + dy + 1] = picosr_net_row(s, plane, dy);
    s->kernels->colour(rows, s->detail, s->length, out, stride, s->width);
    return 1;
}
