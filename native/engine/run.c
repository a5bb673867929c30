/* The public calls that run a picture, whole or a row at a time. */
#include "engine/driver.h"
#include "engine/weave.h"

#if PICOSR_ALPHA
#define STREAM_CALL(has_alpha, name) ((has_alpha) ? picosr_alpha_##name : picosr_driver_##name)
#else
#define STREAM_CALL(has_alpha, name) picosr_driver_##name
#endif

size_t picosr_buffer_size(const picosr_model *model, int width, picosr_format format) {
    return STREAM_CALL(picosr_splits_alpha(model, format), size)(model, width, format);
}

picosr_status picosr_start(picosr_stream **stream, const picosr_model *model, int width, int height,
                           picosr_format format, void *buffer, size_t size) {
    return STREAM_CALL(picosr_splits_alpha(model, format), start)(stream, model, width, height, format,
                                                                  buffer, size);
}

static int give_row(picosr_stream *s, uint8_t *samples, ptrdiff_t pixel, ptrdiff_t channel) {
    uint8_t *rows[4];
    if (!STREAM_CALL(s->has_alpha, next_row)(s, rows))
        return 0;
    const picosr_woven row = {samples, pixel, channel, s->route.outputs, picosr_enlarged(s, s->width)};
    PICOSR_CHOOSE(picosr_weave, s->level)(row, rows);
    return 1;
}

int picosr_push(picosr_stream *s, const uint8_t *row) {
    if (!STREAM_CALL(s->has_alpha, wants_row)(s))
        return 0;
    STREAM_CALL(s->has_alpha, take_row)(s, row, s->channels, 1);
    return 1;
}

int picosr_pull(picosr_stream *s, uint8_t *row) { return give_row(s, row, s->route.outputs, 1); }

picosr_status picosr_run_while(const picosr_model *model, const picosr_picture *in, int start, int stop,
                               const picosr_picture *out, void *buffer, size_t size, picosr_wanted *wanted,
                               void *context) {
    picosr_stream *s;
    const picosr_status status = picosr_start(&s, model, in->width, in->height, in->format, buffer, size);
    if (status != PICOSR_OK)
        return status;
    if (!in->samples || !out->samples || start < 0 || start > stop || stop > in->height ||
        out->width != picosr_enlarged(s, in->width) ||
        out->height != picosr_enlarged(s, stop) - picosr_enlarged(s, start) ||
        picosr_channels(out->format) != s->route.outputs)
        return PICOSR_WRONG_PICTURE;

    STREAM_CALL(s->has_alpha, seek)(s, start, stop);
    for (int y = 0; y < out->height && (!wanted || wanted(context, picosr_row_at_work(s))); y++)
        while (!give_row(s, out->samples + y * out->row, out->pixel, out->channel))
            STREAM_CALL(s->has_alpha, take_row)(s, in->samples + s->pushed * in->row, in->pixel, in->channel);
    return PICOSR_OK;
}

picosr_status picosr_run(const picosr_model *model, const picosr_picture *in, int start, int stop,
                         const picosr_picture *out, void *buffer, size_t size) {
    return picosr_run_while(model, in, start, stop, out, buffer, size, NULL, NULL);
}
