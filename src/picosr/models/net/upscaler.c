/* The engine of a table network that upscales. */

typedef picosr_net_stream engine;

static size_t start_engine(engine *e, int span, int height, int channels, void *memory) {
    (void)height;
    return picosr_net_start(e, &network, &picosr_net_scalar, span, channels == 3 ? 3 : 0, memory);
}

static void step_engine(engine *e, int y, const uint8_t *in, uint8_t *out) {
    (void)y;
    picosr_net_upscale(e, SCALE, in, out, SCALE * e->width * (e->planes == 1 ? 1 : 3));
}
