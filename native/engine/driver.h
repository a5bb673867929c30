/* What the public calls of run.c need from a stream. The driver gives it for pictures that a route
 * takes, and alpha/stream.c for the others with alpha. */
#ifndef PICOSR_DRIVER_H
#define PICOSR_DRIVER_H

#include "engine/packed.h"

struct picosr_stream {
    picosr_stage *stages;
    picosr_plane *planes;
    picosr_route route;
    uint8_t has_alpha;
    int level, lag;
    int channels, pitch;      /* The picture's channels, and picosr_pitch of the route. */
    int width, height;        /* The size of the whole picture, in pixels. */
    int top, left;            /* The picture begins this many pixels into the grid. */
    int span, steps;          /* The width and height of the grid, in steps. */
    int first, time;          /* The band's first row of steps, and the next row of steps to go in. */
    int pushed, pulled, last; /* The next row in, the next row out and the band's end, from the very top. */
};

/* Gives how many pixels of the result so many pixels of the picture make, rounded up. */
static inline int picosr_enlarged(const picosr_stream *s, int pixels) {
    return (pixels * s->route.zoom + s->route.cell - 1) / s->route.cell;
}

/* Gives the picture's row that the next row of the result belongs to. */
static inline int picosr_row_at_work(const picosr_stream *s) {
    return s->pulled * s->route.cell / s->route.zoom;
}

/* The most rows that a stream of this width runs behind its input. It exceeds picosr_border where a network
 * takes its rows in batches. */
PICOSR_API int picosr_delay(const picosr_model *model, int width);

/* Whether a picture has alpha that no route of the model takes. */
PICOSR_API int picosr_splits_alpha(const picosr_model *model, picosr_format format);

/* `size` and `start` are as picosr_buffer_size and picosr_start.
 * `seek` limits a new stream to the band from row `start` up to `stop`. `pushed` is then the first row
 * needed. `wants_row` says whether the next row of the result must wait for the picture's row `pushed`.
 * `take_row` copies that row in, from pixels and channels that are so many bytes apart.
 * `next_row` points `rows` at each channel of the result's next row, or returns 0 if it cannot make one yet.
 */
#define PICOSR_STREAM_CALLS(of) \
    PICOSR_API size_t of##_size(const picosr_model *model, int width, picosr_format format); \
    PICOSR_API picosr_status of##_start(picosr_stream **stream, const picosr_model *model, int width, \
                                        int height, picosr_format format, void *buffer, size_t size); \
    PICOSR_API void of##_seek(picosr_stream *s, int start, int stop); \
    PICOSR_API int of##_wants_row(const picosr_stream *s); \
    PICOSR_API void of##_take_row(picosr_stream *s, const uint8_t *samples, ptrdiff_t pixel, \
                                  ptrdiff_t channel); \
    PICOSR_API int of##_next_row(picosr_stream *s, uint8_t **rows);
PICOSR_STREAM_CALLS(picosr_driver)
#if PICOSR_ALPHA
PICOSR_STREAM_CALLS(picosr_alpha)
#endif

#endif
