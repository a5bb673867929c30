/* Runs all layers of a table network over a few rows.
 *
 * A shift moves no data: it moves the place where later layers look for that channel. Each layer runs as
 * many rows behind the head as the shifts so far can reach, so all of them update one ring in place. */
#include "net.h"

#include <string.h>

/* Whether a layer shifts any channel along `axis`. */
static int moves(const picosr_net *net, int layer, int axis) {
    const int8_t *shifts = net->shifts + layer * net->channels * 2;
    for (int c = 0; c < net->channels; c++)
        if (shifts[2 * c + axis])
            return 1;
    return 0;
}

static int reach(const picosr_net *net, int axis) {
    int total = 2; /* the 5x5 window */
    for (int layer = 0; layer < net->layers; layer++)
        total += moves(net, layer, axis);
    return total;
}

/* The furthest that any channel's place strays from its pixel along `axis`. */
static int drift(const picosr_net *net, int axis) {
    int most = 0;
    for (int c = 0; c < net->channels; c++)
        for (int layer = 0, at = 0; layer < net->layers; layer++) {
            at += net->shifts[(layer * net->channels + c) * 2 + axis];
            most = at > most ? at : -at > most ? -at : most;
        }
    return most;
}

static int whole_blocks(int n) { return (n + PICOSR_NET_BLOCK - 1) / PICOSR_NET_BLOCK * PICOSR_NET_BLOCK; }

int picosr_net_border(const picosr_net *net) { return reach(net, 0); }

size_t picosr_net_start(picosr_net_stream *s, const picosr_net *net, const picosr_net_kernels *kernels,
                        int width, int carried, int16_t *buffer) {
    s->net = net;
    s->kernels = kernels;
    s->width = width;
    s->length = whole_blocks(width);
    s->planes = net->planes + carried;
    s->border = reach(net, 0);
    s->margin = reach(net, 1);
    /* One block to the left of the first pixel that is computed, and room for kernels to overrun the last. */
    s->stride = whole_blocks(width + 2 * s->margin) + 2 * PICOSR_NET_BLOCK;
    s->pixel_rows = s->border + 3;
    s->state_rows = s->border - 1 + drift(net, 0);
    s->pushed = 0;

    const size_t detail = (size_t)net->outputs * s->length;
    const size_t scratch = (size_t)(carried ? carried : 1) * (s->length + PICOSR_NET_BLOCK);
    const size_t pixels = (size_t)s->pixel_rows * s->planes * s->stride;
    const size_t states = (size_t)s->state_rows * net->channels * s->stride;
    if (buffer) {
        s->detail = buffer;
        s->scratch = s->detail + detail;
        s->pixels = (uint8_t *)(s->scratch + scratch);
        s->states = (int8_t *)(s->pixels + pixels);
    }
    return (detail + scratch) * sizeof(int16_t) + pixels + states;
}

/* Rows count from the first one pushed. Column 0 is the first that the head computes: image column 2 -
 * margin. */
static uint8_t *pixel_row(const picosr_net_stream *s, int plane, int row) {
    return s->pixels + (size_t)(row % s->pixel_rows * s->planes + plane) * s->stride + PICOSR_NET_BLOCK;
}

static void find_taps(const picosr_net_stream *s, int row, int column, const uint8_t **taps) {
    for (int plane = 0; plane < s->net->planes; plane++)
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
                *taps++ = pixel_row(s, plane, row + dy) + column + dx;
}

/* `places` holds each channel's row in the ring, and its offset along the row. */
static void find_states(const picosr_net_stream *s, int (*places)[2], int column, int8_t **state) {
    const int channels = s->net->channels;
    for (int c = 0; c < channels; c++)
        state[c] = s->states + (size_t)(places[c][0] * channels + c) * s->stride + PICOSR_NET_BLOCK + column +
                   places[c][1];
}

uint8_t *picosr_net_input(const picosr_net_stream *s, int plane) {
    return pixel_row(s, plane, s->pushed) + s->margin - 2;
}

const uint8_t *picosr_net_row(const picosr_net_stream *s, int plane, int dy) {
    return pixel_row(s, plane, s->pushed - 1 - s->border + dy) + s->margin - 2;
}

int picosr_net_push(picosr_net_stream *s) {
    const picosr_net *net = s->net;
    const int channels = net->channels, inset = s->margin - 2;
    const uint8_t *taps[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS];
    int8_t *state[PICOSR_NET_MAX_CHANNELS];
    int places[PICOSR_NET_MAX_CHANNELS][2];

    for (int plane = 0; plane < s->planes; plane++) {
        uint8_t *in = picosr_net_input(s, plane);
        memset(in - s->margin, in[0], (size_t)s->margin);
        memset(in + s->width, in[s->width - 1], (size_t)s->margin);
    }

    /* Rows above `top` and columns from `end` on depend on pixels that were never pushed, and are not needed.
     */
    int row = s->pushed++ - 2, top = 2, end = s->width + 2 * inset;
    if (row < top)
        return 0;
    for (int c = 0; c < channels; c++) {
        places[c][0] = row % s->state_rows;
        places[c][1] = 0;
    }
    find_taps(s, row, 0, taps);
    find_states(s, places, 0, state);
    s->kernels->head(net, taps, state, whole_blocks(end));

    const int8_t *shift = net->shifts, *tables = net->tables;
    for (int layer = 0; layer < net->layers; layer++) {
        const int lag = moves(net, layer, 0);
        row -= lag;
        top += lag;
        end -= moves(net, layer, 1);
        if (row < top)
            return 0;
        for (int c = 0; c < channels; c++, shift += 2) {
            const int place = places[c][0] + shift[0] - lag;
            places[c][0] = place < 0 ? place + s->state_rows : place;
            places[c][1] += shift[1];
        }
        find_states(s, places, 0, state);
        s->kernels->layer(tables, channels, state, whole_blocks(end));
        tables += channels * channels * PICOSR_NET_LEVELS;
    }

    find_taps(s, row, inset, taps);
    find_states(s, places, inset, state);
    s->kernels->tail(net, taps, state, s->detail, s->length);
    return 1;
}
