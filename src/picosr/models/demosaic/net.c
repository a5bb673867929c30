/* The engine of a table network that demosaics. */

typedef picosr_net_stream engine;

static size_t start_engine(engine *e, int span, int height, int channels, void *memory) {
    (void)height, (void)channels;
    return picosr_net_start(e, &network, &picosr_net_scalar, span, 0, memory);
}

static void step_engine(engine *e, int y, const uint8_t *in, uint8_t *out) {
    (void)y;
    picosr_net_demosaic(e, in, in + 2 * e->width, out, 6 * e->width);
}
