/* Upscaling with a table network. It sees luma, and its detail is added to the cubic enlargement of each
 * colour, so chroma is interpolated and a pixel is rounded once. */
#include "net.h"

#include <string.h>

/* Keys' kernel with a = -0.5, rounded so that each phase sums to 64 and keeps its centre. */
const int8_t picosr_net_cubic[3][4][4] = {
    {{-2, 15, 56, -5}, {-5, 56, 15, -2}},
    {{-2, 21, 49, -4}, {0, 64, 0, 0}, {-4, 49, 21, -2}},
    {{-3, 25, 47, -5}, {0, 5, 62, -3}, {-3, 62, 5, 0}, {-5, 47, 25, -3}},
};

int picosr_net_upscale(picosr_net_stream *s, int scale, const uint8_t *in, uint8_t *out, ptrdiff_t stride) {
    const int colours = s->planes == 1 ? 1 : 3;
    uint8_t *planes[4];
    const uint8_t *rows[3 * 5];

    for (int plane = 0; plane < s->planes; plane++)
        planes[plane] = picosr_net_input(s, plane);
    if (colours == 1)
        memcpy(picosr_net_input(s, 0), in, (size_t)s->width);
    else
        s->kernels->split(in, planes, s->width);
    if (!picosr_net_push(s))
        return 0;
    for (int c = 0; c < colours; c++)
        for (int dy = -2; dy <= 2; dy++)
            rows[5 * c + dy + 2] = picosr_net_row(s, s->planes - colours + c, dy);
    s->kernels->enlarge(rows, colours, scale, s->detail, s->length, s->scratch, out, stride, s->width);
    return 1;
}
