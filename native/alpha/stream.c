/* Runs a picture with alpha as two streams without: its filled colour, and its alpha as grey. Alpha is drawn,
 * not captured, so it goes through the weights as they were before any adapting. */
#include "engine/driver.h"
#include "engine/weave.h"
#include "simd/inline.h"

#include <string.h>

typedef uint8_t picosr_opacity;
#include "alpha/rules.h"

/* The buffer holds this state, the fill's memory, a ring of the picture's planes, one row of enlarged alpha,
 * and the two streams. */
typedef struct {
    picosr_stream outer; /* The caller's view: it counts the rows in and out, and has no stages. */
    picosr_stream *colour, *alpha;
    picosr_model unadapted;
    hidden_fill fill;
    uint8_t *row, *alpha_buffer;
    size_t colour_size, alpha_size;
    int delay, level_row; /* `level_row` is the last row found to be level from end to end. */
    int keeps;            /* How many planes after alpha hold the colour as it came, when restoring. */
} alpha_stream;
enum { ALPHA_STREAM_BYTES = 384 };
typedef char alpha_stream_fits[sizeof(alpha_stream) <= ALPHA_STREAM_BYTES ? 1 : -1];

/* Sets the sizes of a stream's parts. Returns their total, or 0 if the model or the host cannot take it. */
static size_t measure_alpha(alpha_stream *s, const picosr_model *model, int width, picosr_format format) {
    memset(s, 0, sizeof *s);
    s->unadapted = *model;
    s->unadapted.packed = model->unadapted;
    s->colour_size = picosr_driver_size(model, width, (picosr_format)(format - 1));
    s->alpha_size = picosr_driver_size(&s->unadapted, width, PICOSR_GREY);
    if (!s->colour_size || !s->alpha_size)
        return 0;
    s->delay = picosr_max(picosr_delay(model, width), picosr_delay(&s->unadapted, width));
    const int border = picosr_max(picosr_border(model), picosr_border(&s->unadapted));
    hidden_fill *fill = &s->fill;
    fill->width = width, fill->rounds = fill_rounds(border), fill->bytes = picosr_channels(format) - 1;
    /* The ring spans the fill's lag, the colour's lag, and the rows above that a new alpha stream reads. */
    fill->rows = FILL_AHEAD + fill->rounds + 2 * s->delay + 3;
    fill->pixel = 1, fill->channel = picosr_blocks(width);
    s->keeps = model->scale == 1 ? fill->bytes : 0;
    fill->colour_row = fill->alpha_row = fill->channel * (fill->bytes + 1 + s->keeps);
    const uint64_t size = PICOSR_BLOCK + ALPHA_STREAM_BYTES + fill_size(width, fill->rounds) +
                          (uint64_t)fill->rows * fill->colour_row + PICOSR_MAX_SCALE * fill->channel +
                          s->colour_size + s->alpha_size;
    return size < SIZE_MAX / 2 ? (size_t)size : 0;
}

size_t picosr_alpha_size(const picosr_model *model, int width, picosr_format format) {
    alpha_stream s;
    return measure_alpha(&s, model, width, format);
}

picosr_status picosr_alpha_start(picosr_stream **stream, const picosr_model *model, int width, int height,
                                 picosr_format format, void *buffer, size_t size) {
    alpha_stream measured;
    const size_t needed = measure_alpha(&measured, model, width, format);
    if (!needed || height < 1 || height > PICOSR_MAX_SIDE)
        return PICOSR_WRONG_PICTURE;
    if (!buffer || size < needed)
        return PICOSR_SHORT_BUFFER;

    alpha_stream *s = memcpy(picosr_aligned(buffer), &measured, sizeof measured);
    hidden_fill *fill = &s->fill;
    const size_t fill_bytes = (size_t)fill_size(width, fill->rounds);
    fill->height = height, s->level_row = -1;
    fill->memory = memset((uint8_t *)s + ALPHA_STREAM_BYTES, 0, fill_bytes);
    fill->colour = fill->memory + fill_bytes;
    fill->alpha = fill->colour + fill->bytes * fill->channel;
    s->row = fill->colour + fill->rows * fill->colour_row;
    s->alpha_buffer = s->row + PICOSR_MAX_SCALE * fill->channel;
    picosr_driver_start(&s->colour, model, width, height, (picosr_format)(format - 1),
                        s->alpha_buffer + s->alpha_size, s->colour_size);
    s->outer = *s->colour;
    s->outer.has_alpha = 1, s->outer.channels++, s->outer.route.outputs++;
    *stream = &s->outer;
    return PICOSR_OK;
}

void picosr_alpha_seek(picosr_stream *outer, int start, int stop) {
    alpha_stream *s = (alpha_stream *)outer;
    picosr_driver_seek(s->colour, start, stop);
    outer->pulled = s->colour->pulled;
    outer->pushed = s->fill.top = s->fill.next =
        picosr_max(0, start - s->delay - s->fill.rounds - FILL_AHEAD);
}

/* Whether enough of the picture is in for the fill to finish the row that the colour needs next. */
static int can_fill(const alpha_stream *s) {
    return s->outer.pushed == s->outer.height ||
           s->outer.pushed > s->colour->pushed + s->fill.rounds + FILL_AHEAD;
}

int picosr_alpha_wants_row(const picosr_stream *outer) {
    const alpha_stream *s = (const alpha_stream *)outer;
    return picosr_driver_wants_row(s->colour) && !can_fill(s);
}

void picosr_alpha_take_row(picosr_stream *outer, const uint8_t *samples, ptrdiff_t pixel, ptrdiff_t channel) {
    hidden_fill *fill = &((alpha_stream *)outer)->fill;
    const picosr_woven row = {(uint8_t *)samples, pixel, channel, outer->channels, outer->width};
    uint8_t *planes[4];
    for (int c = 0; c < row.count; c++)
        planes[c] = colour_at(fill, outer->pushed) + c * fill->channel;
    PICOSR_CHOOSE(picosr_unweave, outer->level)(row, planes);
    if (((alpha_stream *)outer)->keeps)
        memcpy(planes[fill->bytes] + fill->channel, planes[0], (size_t)(fill->bytes * fill->channel));
    outer->pushed++;
    while (fill->next + FILL_AHEAD < outer->pushed)
        advance_fill(fill);
}

/* Runs the model on alpha, for the result's next row. Level rows skip this, and the stream falls behind. It
 * catches up over a short gap, and after a long one starts again. */
static const uint8_t *enlarge_alpha(alpha_stream *s, int y) {
    uint8_t *row;
    if (!s->alpha || s->alpha->pushed < y - s->delay) {
        picosr_driver_start(&s->alpha, &s->unadapted, s->outer.width, s->outer.height, PICOSR_GREY,
                            s->alpha_buffer, s->alpha_size);
        picosr_driver_seek(s->alpha, y, s->outer.height);
    }
    s->alpha->pulled = s->outer.pulled;
    while (!picosr_driver_next_row(s->alpha, &row))
        picosr_driver_take_row(s->alpha, alpha_at(&s->fill, s->alpha->pushed), 1, 1);
    return row;
}

/* Restoring leaves the colour of a clear pixel as it was `given`, since a texture may hold data there. */
static void keep_hidden(const uint8_t *restored, const uint8_t *alpha, int width, uint8_t *RESTRICT given) {
    for (int x = 0; x < width; x++)
        given[x] = alpha[x] ? restored[x] : given[x];
}

int picosr_alpha_next_row(picosr_stream *outer, uint8_t **rows) {
    alpha_stream *s = (alpha_stream *)outer;
    while (!picosr_driver_next_row(s->colour, rows)) {
        if (s->colour->pulled == s->colour->last || !can_fill(s))
            return 0;
        while (s->fill.next <= s->colour->pushed + s->fill.rounds)
            advance_fill(&s->fill);
        picosr_driver_take_row(s->colour, colour_at(&s->fill, s->colour->pushed), 1, s->fill.channel);
    }
    const int y = picosr_row_at_work(outer), width = outer->width;
    const size_t length = (size_t)picosr_enlarged(outer, width);
    const uint8_t *const around[3] = {alpha_at(&s->fill, y - 1), alpha_at(&s->fill, y),
                                      alpha_at(&s->fill, y + 1)};
    if (outer->route.zoom == outer->route.cell) {
        memcpy(s->row, around[1], length);
        for (int c = 0; c < s->keeps; c++) {
            uint8_t *given = colour_at(&s->fill, y) + (s->keeps + 1 + c) * s->fill.channel;
            keep_hidden(rows[c], around[1], width, given);
            rows[c] = given;
        }
    } else if (y == s->level_row || level_until(around, 0, width) == width) {
        memset(s->row, around[1][0], length);
        s->level_row = y;
    } else {
        keep_level(around, width, outer->route.cell, outer->route.zoom,
                   memcpy(s->row, enlarge_alpha(s, y), length));
    }
    rows[s->fill.bytes] = s->row;
    outer->pulled++;
    return 1;
}
