/* The engine of a 4-D table model: each channel goes through `stages` alone. */

enum { STAGES = sizeof stages / sizeof *stages };

typedef struct {
    picosr_lut_stream planes[3];
    int channels;
    uint8_t *block; /* one channel of the output rows */
} engine;

static size_t start_engine(engine *e, int span, int height, int channels, void *memory) {
    const size_t rings = picosr_lut_buffer_size(stages, STAGES, span);
    uint8_t *bytes = memory;
    if (bytes) {
        for (int c = 0; c < channels; c++)
            e->planes[c] =
                (picosr_lut_stream){stages, STAGES, span, height, 0, height, bytes + c * rings, NULL, NULL};
        e->channels = channels;
        e->block = bytes + channels * rings;
    }
    return channels * rings + (size_t)SCALE * SCALE * span;
}

static void step_engine(engine *e, int y, const uint8_t *in, uint8_t *out) {
    const int stride = SCALE * e->planes[0].width, channels = e->channels;
    for (int c = 0; c < channels; c++)
        if (picosr_lut_push(&e->planes[c], y, in + c, channels, e->block, stride))
            for (int i = 0; i < SCALE * stride; i++)
                out[i * channels + c] = e->block[i];
}
