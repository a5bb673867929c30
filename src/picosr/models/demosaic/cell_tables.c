/* The engine that looks each cell up in `tensor_cells`, then takes each colour through its own `counts`
 * stages of `refiners`, if it has any. */

typedef struct {
    picosr_lut_stream colours[3];
    canvas picture;
    uint8_t *rough, *refined; /* two rows of each colour, and one row */
} engine;

static size_t start_engine(engine *e, int span, int height, int channels, void *memory) {
    const int width = 2 * span, rows = 2 * (height + 2 * LAG);
    uint8_t *bytes = memory;
    size_t size = canvas_size(span) + (size_t)7 * width;
    (void)channels;
    if (bytes) {
        e->picture = (canvas){bytes, width};
        e->rough = bytes + canvas_size(span);
        e->refined = e->rough + 6 * width;
    }
    for (int c = 0; c < 3; c++) {
        const int border = picosr_lut_border(refiners[c], counts[c]);
        if (bytes)
            e->colours[c] = (picosr_lut_stream){refiners[c],   counts[c],    width, rows, border,
                                                rows - border, bytes + size, NULL,  NULL};
        size += picosr_lut_buffer_size(refiners[c], counts[c], width);
    }
    return size;
}

static void step_engine(engine *e, int y, const uint8_t *in, uint8_t *out) {
    const int width = e->picture.width, top = 2 * (y + LAG);
    const uint8_t *rough = e->rough;
    put_measured(e->picture, top, in);
    picosr_cell_row(tensor_cells, in, width / 2, e->rough, width, 2 * width);
    for (int c = 0; c < 3; c++)
        for (int row = top; row < top + 2; row++, rough += width) {
            const picosr_lut_stream *stream = &e->colours[c];
            if (!stream->count)
                put_missing(e->picture, row, c, rough);
            else if (picosr_lut_push(stream, row, rough, 1, e->refined, 0))
                put_missing(e->picture, row - stream->start, c, e->refined);
        }
    if (y >= LAG)
        take_rows(e->picture, 2 * y, out);
}
