/* Runs all the layers of a table network in one ring of states.
 *
 * A shift moves no data: it moves the place where later layers look for that channel. Each layer runs as many
 * rows behind the head as the shifts so far can reach, so all of them update the ring in place.
 *
 * Past the picture's edge the input only repeats, so after n layers that shift, the state repeats too from
 * n + 2 pixels out. Those states are copied instead of computed, which gives the same bytes. A chip's
 * kernels, which have the least memory, compute them all. */
#include "stages/net/gather.h"

#include <string.h>

/* Vector kernels keep to whole, aligned blocks. A chip's kernels work on just the pixels that are needed. */
#ifdef PICOSR_CHIP
#define LAYER(level) picosr_layer_chip
enum { EXACT_LAYERS = 1 };
#else
#define LAYER(level) PICOSR_VBMI_CHOOSE(picosr_layer, level)
enum { EXACT_LAYERS = 0 };
#endif
#ifdef PICOSR_DSP
#define END(name, level) name##_chip
enum { EXACT_ENDS = 1 };
#else
#define END(name, level) PICOSR_VBMI_CHOOSE(name, level)
enum { EXACT_ENDS = 0 };
#endif

static void find_tensors(picosr_net *net, const uint8_t *sizes, const int8_t *data) {
    net->planes = sizes[0], net->channels = sizes[1], net->layers = sizes[2], net->outputs = sizes[3];
    net->tables = data;
    net->head = net->tables + net->layers * net->channels * net->channels * PICOSR_NET_LEVELS;
    net->tail = net->head + net->channels * net->planes * 9;
    net->skip = net->tail + net->outputs * net->channels;
    net->shifts = net->skip + net->outputs * net->planes * PICOSR_NET_TAPS;
    net->gains = net->shifts + net->layers * net->channels * 2;
    net->losses = net->gains + PICOSR_NET_LEVELS;
    net->exits = sizes[4] ? net->losses + PICOSR_NET_LEVELS : NULL;
    net->filters = NULL;
}

static int all_within(const int8_t *value, const int8_t *end, int low, int high) {
    int within = 1;
    for (; value < end; value++)
        within &= (*value >= low) & (*value <= high);
    return within;
}

int picosr_net_open(picosr_net *net, const uint8_t *sizes, const int8_t *data, size_t size) {
    const size_t planes = sizes[0], channels = sizes[1], layers = sizes[2], outputs = sizes[3];
    const size_t plain = channels * (layers * (channels * PICOSR_NET_LEVELS + 2) + planes * 9 + outputs) +
                         outputs * planes * PICOSR_NET_TAPS + 2 * PICOSR_NET_LEVELS;
    if (planes - 1 >= PICOSR_NET_MAX_PLANES || channels - 1 >= PICOSR_NET_MAX_CHANNELS || channels % 8 ||
        layers - 1 >= PICOSR_NET_MAX_LAYERS || outputs - 1 >= PICOSR_NET_MAX_OUTPUTS ||
        size != plain + (sizes[4] ? layers : 0))
        return 0;
    find_tensors(net, sizes, data);
    return all_within(net->head, net->shifts, -PICOSR_NET_MAX_WEIGHT, PICOSR_NET_MAX_WEIGHT) &&
           all_within(net->shifts, net->gains, -1, 1) && all_within(net->gains, data + size, 0, 127);
}

/* Whether a layer shifts any channel along `axis`. */
static int moves(const picosr_net *net, int layer, int axis) {
    const int8_t *shifts = net->shifts + layer * net->channels * 2;
    for (int c = 0; c < net->channels; c++)
        if (shifts[2 * c + axis])
            return 1;
    return 0;
}

/* The network sees two pixels each way through its 5x5 window, and one more for each layer that shifts. */
static int reach(const picosr_net *net, int axis) {
    int total = 2;
    for (int layer = 0; layer < net->layers; layer++)
        total += moves(net, layer, axis);
    return total;
}

/* The ring spans the layers' lag, and the furthest that any channel's place strays from its row. */
static int state_rows(const picosr_net *net) {
    int drift = 0;
    for (int c = 0; c < net->channels; c++)
        for (int layer = 0, at = 0; layer < net->layers; layer++) {
            at += net->shifts[(layer * net->channels + c) * 2];
            drift = picosr_max(drift, picosr_max(at, -at));
        }
    return reach(net, 0) - 1 + drift;
}

/* A row of states has room for the margins, and for a channel's place to stray sideways. An odd number of
 * blocks keeps the channels out of each other's cache sets. */
static int state_room(const picosr_stage *stage) {
    return stage->length + 2 * picosr_blocks(2 * stage->margin) + PICOSR_BLOCK;
}
static int state_stride(const picosr_stage *stage) {
    const int inset = stage->margin - 2;
    return (picosr_blocks(stage->width + 2 * inset) + picosr_blocks(2 * inset)) | PICOSR_BLOCK;
}

/* Copying states below the picture takes a spare row of them, which only a deep network repays. */
static int has_spare(const picosr_stage *stage) { return !EXACT_LAYERS && stage->border > 24; }

/* No channel from this one on ever shifts. It is a multiple of 4, since channels are gathered in fours. */
static int shifting_channels(const picosr_net *net) {
    int count = 0;
    for (const int8_t *shift = net->shifts; shift < net->gains;)
        for (int c = 0; c < net->channels; c++, shift += 2)
            count = picosr_max(count, shift[0] | shift[1] ? (c | 3) + 1 : 0);
    return count;
}

/* The planes after the roughness, in each row, that gather.h asks for. The portable kernels need none. */
static int gathering_planes(const picosr_stage *stage, const picosr_net *net) {
    return stage->level && net->exits ? PICOSR_STILL_STATES - 1 + net->channels - shifting_channels(net) : 0;
}

static int filters_size(const picosr_stage *stage, const picosr_net *net) {
    return stage->level ? picosr_blocks(picosr_net_filters_size(net)) : 0;
}

/* A row of states on its way through the layers. */
typedef struct {
    int8_t *state[PICOSR_NET_MAX_CHANNELS + 1];
    int count;   /* The rows that came to its layer before it. If that is negative, it goes no further. */
    int end;     /* The columns of states. */
    int repeats; /* The layers for which the outer columns will still repeat. */
    int is_top, past; /* As repeat_states takes them. */
} net_row;

/* A row's way through a large network touches more than an L2 cache holds, and AVX-512 then waits for memory.
 * So each layer takes a batch of rows before the next begins. The stage runs that much further behind its
 * input, but a narrow picture has no batches, so picosr_border is unchanged. */
enum { MOST_BATCH = PICOSR_LEVELS > 1 ? 8 : 1, BATCHED_WIDTH = 256, CACHED_BYTES = 1 << 19 };
static int batch_rows(const picosr_stage *stage, const picosr_net *net) {
    const int64_t touched =
        (int64_t)net->layers * net->channels * (net->channels * PICOSR_NET_LEVELS + stage->width);
    return stage->level > 1 && stage->width >= BATCHED_WIDTH && touched > CACHED_BYTES ? MOST_BATCH : 1;
}
static int batch_size(int batch) { return batch > 1 ? picosr_blocks(batch * (int)sizeof(net_row)) : 0; }

/* The start of the stage's memory. Any batch of rows follows, then any rearranged filters, the ring of
 * states, any spare row of states, and any row for gathering the channels that shift. */
typedef struct {
    picosr_net net;
    int stride;
    int16_t rows;
    int16_t batch;     /* The rows that a layer takes at a time. */
    int16_t ahead;     /* The rows by which the head leads the tail. */
    int16_t inset;     /* The columns of states on each side of the picture. */
    int16_t shifting;  /* No channel from this one on ever shifts. */
    int16_t gathering; /* The planes for gathering in each row. */
    ptrdiff_t row_bytes, size;
    int8_t *states;
} net_ring;
enum { NET_RING_BYTES = 128 };
typedef char net_ring_fits[sizeof(net_ring) <= NET_RING_BYTES ? 1 : -1];

/* Wraps a place's move, up by rows and sideways by a column, around the ring. No place strays sideways by
 * half a stride, so one that would lie further than that before the ring has left its top. */
INLINE ptrdiff_t wrapped(net_ring ring, const int8_t *place, ptrdiff_t move) {
    return move + (ring.size & -(ptrdiff_t)(place - ring.states + move < -(ring.stride / 2)));
}

static void find_taps(const picosr_stage *stage, int row, int column, const uint8_t **taps) {
    for (int plane = 0; plane < stage->inputs; plane++)
        for (int dy = -2; dy <= 2; dy++) {
            const uint8_t *centre = picosr_input(stage, plane, row + dy) + column;
            for (int dx = -2; dx <= 2; dx++)
                *taps++ = centre + dx;
        }
}

/* Fills in the states that the next layer, which lags, reads from rows that repeat and were not computed.
 * Above the picture, the present row stands for the two before it. Below, `past` counts the rows since the
 * last one that differs from the row before: that row is kept in the spare, and stands for the next two. */
static void repeat_states(const net_ring *ring, int8_t *const *state, int n, int is_top, int past) {
    const int channels = ring->net.channels;
    for (int c = 0; c < picosr_net_state_planes(&ring->net) + ring->gathering; c++) {
        int8_t *spare = ring->states + ring->size + (ptrdiff_t)c * ring->stride,
               *plane = c <= channels ? state[c] : state[channels] + (ptrdiff_t)(c - channels) * ring->stride;
        const size_t size = (size_t)(c <= channels ? n : picosr_blocks(n));
        for (int up = 1; is_top && up <= 2; up++)
            memcpy(plane + wrapped(*ring, plane, -up * ring->row_bytes), plane, size);
        if (!is_top)
            memcpy(past ? plane : spare, past ? spare : plane, size);
    }
}

static void run_layer(const picosr_stage *stage, const net_ring *ring, int layer, int8_t *const *state,
                      int n) {
    const picosr_net *net = &ring->net;
    const int channels = net->channels, least = picosr_net_exit(net, layer);
    const int8_t *tables = net->tables + layer * channels * channels * PICOSR_NET_LEVELS;
    if (PICOSR_LEVELS && least && ring->gathering) {
        const picosr_gathering gathering = {channels, ring->shifting, ring->stride,
                                            ring->states + ring->size + has_spare(stage) * ring->row_bytes};
        const int begins = !layer || net->exits[layer - 1] != least,
                  ends = layer + 1 == net->layers || net->exits[layer + 1] != least;
        PICOSR_VBMI_CHOOSE(picosr_rough_layer, stage->level)(tables, &gathering, state, least, n, begins,
                                                             ends);
    } else {
        LAYER(stage->level)(tables, channels, state, least, n);
    }
}

/* Starts the head on one more row, `dy` below the output's. `count` rows came before this one. */
static void start_row(const picosr_stage *stage, const net_ring *ring, int dy, int count, net_row *row) {
    const picosr_net *net = &ring->net;
    const uint8_t *taps[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS];
    int8_t *const first = ring->states + count % ring->rows * ring->row_bytes;
    row->count = count, row->is_top = stage->y + dy == -2;
    row->past = has_spare(stage) ? stage->y + dy - stage->out->bottom - 2 : -1;
    row->end = stage->width + 2 * ring->inset, row->repeats = EXACT_LAYERS ? 0 : ring->inset;
    for (int c = 0; c < picosr_net_state_planes(net); c++)
        row->state[c] = first + (ptrdiff_t)c * ring->stride;
    find_taps(stage, dy, -ring->inset, taps);
    if (row->past <= 0)
        END(picosr_head, stage->level)(net, taps, row->state, row->end);
    if (net->exits)
        END(picosr_roughness, stage->level)(taps, row->state[net->channels], row->end);
}

/* Moves a row on to a layer, and runs that layer if it has the rows that it needs. `lag` and `sideways` say
 * whether the layer shifts along each axis. */
static void step_row(const picosr_stage *stage, const net_ring *ring, int layer, int lag, int sideways,
                     net_row *row) {
    const net_ring local = *ring; /* A copy stays in registers, though states are written. */
    const int planes = picosr_net_state_planes(&local.net), skipped = EXACT_LAYERS && sideways;
    const int8_t *shift = local.net.shifts + 2 * layer * local.net.channels;
    int8_t **const state = row->state;
    if (!EXACT_LAYERS && lag && (row->is_top || (row->past >= 0 && row->past <= 2)))
        repeat_states(ring, state, row->end, row->is_top, row->past);
    /* A layer that shifts loses a row above and below. On a chip it also loses a column at each end. */
    const int end = row->end -= 2 * skipped;
    row->past -= 2 * lag;
    if ((row->count -= 2 * lag) < 0)
        return;
    /* A channel's place moves by its shift less the layer's lag. Planes that never shift move together. */
    const ptrdiff_t common = skipped - lag * local.row_bytes,
                    rest = wrapped(local, state[planes - 1], common);
    for (int c = 0; c < local.shifting; c++)
        state[c] += wrapped(local, state[c], common + shift[2 * c] * local.row_bytes + shift[2 * c + 1]);
    for (int c = local.shifting; c < planes; c++)
        state[c] += rest;
    if (row->repeats && sideways) { /* The column that shifts in repeats its neighbour. */
        for (int c = 0; c < local.shifting; c++)
            if (shift[2 * c + 1] > 0)
                state[c][end - 1] = state[c][end - 2];
            else if (shift[2 * c + 1] < 0)
                state[c][0] = state[c][1];
        row->repeats--;
    }
    if (row->past <= 0)
        run_layer(stage, ring, layer, state, end);
}

/* Takes `count` rows from the head through the layers, beginning `dy` below the output's row. */
static void advance(const picosr_stage *stage, const net_ring *ring, int dy, int count, net_row *rows) {
    const picosr_net *net = &ring->net;
    for (int i = 0; i < count; i++)
        start_row(stage, ring, dy + i, stage->done + ring->ahead + dy + i, rows + i);
    for (int layer = 0; layer < net->layers; layer++) {
        const int lag = moves(net, layer, 0), sideways = moves(net, layer, 1);
        for (net_row *row = rows; row < rows + count; row++)
            if (row->count >= 0)
                step_row(stage, ring, layer, lag, sideways, row);
    }
}

static void open_ring(const picosr_stage *stage, net_ring *ring) {
    find_tensors(&ring->net, stage->sizes, stage->data);
    const picosr_net *net = &ring->net;
    ring->batch = (int16_t)batch_rows(stage, net);
    ring->ahead = (int16_t)(reach(net, 0) - 2);
    ring->rows = (int16_t)(state_rows(net) + ring->batch - 1);
    ring->stride = state_stride(stage);
    ring->shifting = (int16_t)shifting_channels(net);
    ring->gathering = (int16_t)gathering_planes(stage, net);
    ring->row_bytes = (ptrdiff_t)(picosr_net_state_planes(net) + ring->gathering) * ring->stride;
    ring->size = ring->rows * ring->row_bytes;
    /* The outer column repeats through the first half of the layers. In the second half it is left wrong, and
     * the errors spread by a column a layer, so they stop short of the picture. */
    ring->inset =
        (int16_t)(EXACT_LAYERS ? stage->margin - 2 : picosr_clamp(stage->margin / 2, 0, stage->margin - 2));
    ring->net.filters = (uint8_t *)ring + NET_RING_BYTES + batch_size(ring->batch);
    ring->states = (int8_t *)ring->net.filters + filters_size(stage, net) + PICOSR_BLOCK;
}

static void run_net(const picosr_stage *stage) {
    net_ring *ring = stage->memory;
    const uint8_t *taps[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS];
    if (!stage->done)
        open_ring(stage, ring);
    const int ahead = ring->ahead, batch = MOST_BATCH > 1 ? ring->batch : 1;
    net_row only;
    net_row *const rows = batch > 1 ? (net_row *)((uint8_t *)ring + NET_RING_BYTES) : &only;
    net_row *const row = rows + stage->done % batch;
    if (!stage->done)
        for (int dy = EXACT_LAYERS ? -ahead : picosr_max(-ahead, -2 - stage->y); dy < ahead; dy += batch)
            advance(stage, ring, dy, picosr_clamp(ahead - dy, 1, batch), rows);
    if (row == rows)
        advance(stage, ring, ahead, batch, rows);
    for (int c = 0; c < ring->net.channels; c++)
        row->state[c] += EXACT_LAYERS ? 0 : ring->inset;
    find_taps(stage, 0, 0, taps);
    END(picosr_tail, stage->level)(&ring->net, taps, row->state, (int16_t *)picosr_output(stage, 0, 0),
                                   EXACT_ENDS ? stage->width : stage->length);
}

int picosr_net_stage(picosr_stage *stage) {
    picosr_net net;
    if (!picosr_net_open(&net, stage->sizes, stage->data, stage->data_size))
        return 0;
    picosr_declare(stage, net.planes, 1, PICOSR_DETAIL(net.outputs));
    const int batch = batch_rows(stage, &net);
    stage->border = reach(&net, 0) + batch - 1;
    stage->margin = reach(&net, 1);
    const int gathering = gathering_planes(stage, &net),
              rows = state_rows(&net) + batch - 1 + has_spare(stage) + (gathering > 0);
    stage->memory_size = (uint64_t)rows * (picosr_net_state_planes(&net) + gathering) * state_room(stage) +
                         NET_RING_BYTES + batch_size(batch) + filters_size(stage, &net) + 2 * PICOSR_BLOCK;
    stage->run = run_net;
    return 1;
}
