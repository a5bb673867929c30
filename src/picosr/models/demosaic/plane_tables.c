/* The engine that enlarges each of a mosaic's four planes with `stages`. */

enum { STAGES = sizeof stages / sizeof *stages };

typedef struct {
    picosr_lut_stream planes[4];
    canvas picture;
    uint8_t *blocks; /* two rows from each plane */
} engine;

static size_t start_engine(engine *e, int span, int height, int channels, void *memory) {
    const size_t rings = picosr_lut_buffer_size(stages, STAGES, span);
    uint8_t *bytes = memory;
    (void)channels;
    if (bytes) {
        for (int p = 0; p < 4; p++, bytes += rings)
            e->planes[p] = (picosr_lut_stream){stages, STAGES, span, height + 2 * LAG, LAG, height + LAG,
                                               bytes,  NULL,   NULL};
        e->picture = (canvas){bytes, 2 * span};
        e->blocks = bytes + canvas_size(span);
    }
    return 4 * rings + canvas_size(span) + (size_t)16 * span;
}

static void step_engine(engine *e, int y, const uint8_t *in, uint8_t *out) {
    const int width = e->picture.width, block = 2 * width;
    uint8_t *red = e->blocks, *green = red + block, *other_green = green + block, *blue = other_green + block;
    put_measured(e->picture, 2 * (y + LAG), in);
    for (int p = 0; p < 4; p++)
        picosr_lut_push(&e->planes[p], y + LAG, in + p / 2 * width + p % 2, 2, e->blocks + p * block, width);
    if (y < LAG)
        return;
    for (int i = 0; i < block; i++)
        green[i] = (uint8_t)((green[i] + other_green[i] + 1) >> 1);
    for (int i = 0; i < 2; i++) {
        put_missing(e->picture, 2 * y + i, 0, red + i * width);
        put_missing(e->picture, 2 * y + i, 1, green + i * width);
        put_missing(e->picture, 2 * y + i, 2, blue + i * width);
    }
    take_rows(e->picture, 2 * y, out);
}
