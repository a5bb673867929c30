/* The interface that the header declares, over the engine's own. */

struct model_stream {
    picosr_stream *engine;
    uint8_t *row;
};

model_stream *model_start(void *buffer, size_t size, int width, int height, int format) {
    picosr_model model;
    if (!buffer || width < 1 || width > MODEL_MAX_WIDTH || size < MODEL_BUFFER_SIZE(width, format) ||
        picosr_open(&model, packed_model, sizeof packed_model) != PICOSR_OK)
        return NULL;
    model_stream *stream = (model_stream *)picosr_aligned(buffer);
    stream->row = (uint8_t *)(stream + 1);
    uint8_t *rest = stream->row + (size_t)width * MODEL_SCALE * $colours, *end = (uint8_t *)buffer + size;
    if (size >= MODEL_FAST_BUFFER_SIZE(width, format)) {
        picosr_prepare(&model, rest, (size_t)(end - rest));
        rest += picosr_prepared_size(&model);
    }
    const picosr_status status = picosr_start(&stream->engine, &model, width, height, (picosr_format)format,
                                              rest, (size_t)(end - rest));
    return status == PICOSR_OK ? stream : NULL;
}

int model_push(model_stream *stream, const uint8_t *row) { return picosr_push(stream->engine, row); }

const uint8_t *model_pull(model_stream *stream) {
    return picosr_pull(stream->engine, stream->row) ? stream->row : NULL;
}
