/* The interface that the header declares, over the engine's own. */

struct model_stream {
    picosr_stream *engine;
    uint8_t *row;
};

static int picosr_open_exported(picosr_model *model, const void *buffer, int width) {
    return buffer && width >= 1 && width <= MODEL_MAX_WIDTH &&
           picosr_open(model, packed_model, sizeof packed_model) == PICOSR_OK;
}

static model_stream *picosr_begin_exported(const picosr_model *model, uint8_t *buffer, size_t size, int width,
                                           int height, int format) {
    model_stream *stream = (model_stream *)picosr_aligned(buffer);
    stream->row = (uint8_t *)(stream + 1);
    uint8_t *rest = stream->row + (size_t)width * MODEL_SCALE * $colours;
    size -= (size_t)(rest - buffer);
    return picosr_start(&stream->engine, model, width, height, (picosr_format)format, rest, size) == PICOSR_OK
               ? stream
               : NULL;
}

model_stream *model_start(void *buffer, size_t size, int width, int height, int format) {
    picosr_model model;
    if (!picosr_open_exported(&model, buffer, width) || size < MODEL_BUFFER_SIZE(width, format))
        return NULL;
    size_t prepared = picosr_prepared_size(&model);
    if (size < MODEL_FAST_BUFFER_SIZE(width, format) || size - MODEL_BUFFER_SIZE(width, format) < prepared)
        prepared = 0;
    if (prepared)
        picosr_prepare(&model, buffer, prepared);
    return picosr_begin_exported(&model, (uint8_t *)buffer + prepared, size - prepared, width, height,
                                 format);
}

#if MODEL_ADAPTS
model_stream *model_start_adapted(void *buffer, size_t size, const uint8_t *picture, int width, int height,
                                  int format) {
    return model_start_with_amounts(buffer, size, picture, width, height, format, PICOSR_MEASURED,
                                    PICOSR_MEASURED, PICOSR_MEASURED);
}

model_stream *model_start_with_amounts(void *buffer, size_t size, const uint8_t *picture, int width,
                                       int height, int format, int denoise, int deblur, int deblock) {
    const picosr_amounts amounts = {denoise, deblur, deblock};
    const ptrdiff_t channels = picosr_channels((picosr_format)format);
    const picosr_picture whole = {(uint8_t *)picture, width,    height, (picosr_format)format,
                                  width * channels,   channels, 1};
    picosr_model model;
    picosr_traits traits;
    if (!picosr_open_exported(&model, buffer, width) || size < MODEL_ADAPTED_BUFFER_SIZE(width, format) ||
        picosr_estimate(&model, &whole, PICOSR_AUTO, 0, &traits, buffer, MODEL_ADAPT_SIZE) != PICOSR_OK)
        return NULL;
    picosr_set_amounts(&model, &amounts, &traits);
    if (picosr_adapt(&model, &traits, 256, &model, buffer, MODEL_ADAPT_SIZE) != PICOSR_OK)
        return NULL;
    return picosr_begin_exported(&model, (uint8_t *)buffer + MODEL_ADAPT_SIZE, size - MODEL_ADAPT_SIZE, width,
                                 height, format);
}
#endif

int model_push(model_stream *stream, const uint8_t *row) { return picosr_push(stream->engine, row); }

const uint8_t *model_pull(model_stream *stream) {
    return picosr_pull(stream->engine, stream->row) ? stream->row : NULL;
}
