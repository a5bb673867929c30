/* Where the engines of 4-D tables assemble their RGB rows, from colours that are ready at different times.
 * Rows count from the top of the LAG cells above the mosaic. */

enum { CANVAS_ROWS = 2 * LAG + 2 };

typedef struct {
    uint8_t *rows;
    int width;
} canvas;

static size_t canvas_size(int span) { return (size_t)CANVAS_ROWS * 6 * span; }

static uint8_t *canvas_row(canvas c, int y) { return c.rows + (size_t)(y % CANVAS_ROWS) * 3 * c.width; }

/* Rows y and y + 1 of the mosaic, whose samples are kept as they are. */
static void put_measured(canvas c, int y, const uint8_t *in) {
    for (int i = 0; i < 2; i++) {
        uint8_t *row = canvas_row(c, y + i);
        for (int x = 0; x < c.width; x++)
            row[3 * x + i + x % 2] = *in++;
    }
}

static void put_missing(canvas c, int y, int colour, const uint8_t *samples) {
    uint8_t *row = canvas_row(c, y);
    for (int x = 0; x < c.width; x++)
        if (y % 2 + x % 2 != colour)
            row[3 * x + colour] = samples[x];
}

/* Rows y and y + 1. */
static void take_rows(canvas c, int y, uint8_t *out) { memcpy(out, canvas_row(c, y), (size_t)6 * c.width); }
