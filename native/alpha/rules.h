/* The two rules of transparency, for alpha of the type `picosr_opacity`. Whoever includes this file defines
 * that type first, and includes engine/packed.h and simd/inline.h. The engine uses bytes, and Python also
 * words and floats, so the file has no include guard.
 *
 * 1. Colour that cannot be seen must not reach colour that can. Before a model runs, each hidden pixel takes
 *    the colour of the nearest solid one, or else black. Multiplying by alpha would not do: a model is not
 *    linear, so dividing afterwards leaves fringes.
 * 2. Where alpha is level over 3x3 pixels, it keeps exactly that level, so clear and opaque areas stay so. */

/* A pixel is hidden if it is PICOSR_FAINT times fainter than one within FILL_NEAR pixels, since editors leave
 * any colour there. A pixel is solid if it is not that much fainter than any within FILL_AHEAD. Only solid
 * pixels give their colour, which keeps the faint side of a hidden ring out of the fill. */
enum { FILL_NEAR = 4, FILL_AHEAD = FILL_NEAR + 1 };

/* The fill spreads by one pixel in each round. All rounds run in one pass down the picture, each a row behind
 * the round before. So row y has its last colours once `next` is past y + rounds. */
typedef struct {
    uint8_t *colour; /* A pixel has `bytes` bytes, `channel` apart. */
    const picosr_opacity *alpha;
    ptrdiff_t colour_row, alpha_row, pixel, channel;
    int bytes, rows;        /* Row y of the colour and the alpha is at y % rows, so they may be rings. */
    int width, top, height; /* Rows above `top` are not read. */
    int rounds, next;
    uint8_t *memory; /* fill_size bytes, aligned to a block and zeroed. */
    int reached[2];  /* The last round that filled a pixel, in each of the last two calls of advance_fill. */
} hidden_fill;

/* The fill's record of one row. `places` lists the columns that can give colour, in the order of the rounds
 * that gave them theirs. The last two rounds' columns lie between the three `ends`. */
typedef struct {
    int32_t *ends, *places;
    uint8_t *empty; /* 1 where a hidden pixel has no colour yet. Columns -1 and `width` hold 0. */
} fill_record;

static inline int fill_rounds(int border) { return border + FILL_NEAR; }
static inline size_t record_size(int width) { return 5 * (size_t)picosr_blocks(width) + PICOSR_BLOCK; }

/* Three rows of extremes follow the records. */
static inline uint64_t fill_size(int width, int rounds) {
    return (uint64_t)(rounds + 2) * record_size(width) +
           3 * (picosr_blocks(width) + PICOSR_BLOCK) * sizeof(picosr_opacity);
}

static inline fill_record record_of(const hidden_fill *fill, int y) {
    int32_t *ends =
        (int32_t *)(fill->memory + (size_t)((y + 1) % (fill->rounds + 2)) * record_size(fill->width));
    const fill_record record = {ends, ends + 3, (uint8_t *)(ends + 4 + fill->width)};
    return record;
}

static inline const picosr_opacity *alpha_at(const hidden_fill *fill, int y) {
    return fill->alpha + picosr_clamp(y, fill->top, fill->height - 1) % fill->rows * fill->alpha_row;
}
static inline uint8_t *colour_at(const hidden_fill *fill, int y) {
    return fill->colour + y % fill->rows * fill->colour_row;
}

static inline picosr_opacity denser(picosr_opacity a, picosr_opacity b) { return a > b ? a : b; }
static inline picosr_opacity clearer(picosr_opacity a, picosr_opacity b) { return a < b ? a : b; }

/* Finds each column's greatest alpha within FILL_NEAR and FILL_AHEAD rows, and its least within one row. */
static inline void find_extremes(const picosr_opacity *const *rows, int width, picosr_opacity *RESTRICT inner,
                                 picosr_opacity *RESTRICT outer, picosr_opacity *RESTRICT least) {
    for (int x = 0; x < width; x++) {
        picosr_opacity most = rows[0][x];
        for (int d = 1; d <= FILL_NEAR; d++)
            most = denser(most, denser(rows[-d][x], rows[d][x]));
        inner[x] = most;
        outer[x] = denser(most, denser(rows[-FILL_AHEAD][x], rows[FILL_AHEAD][x]));
        least[x] = clearer(rows[0][x], clearer(rows[-1][x], rows[1][x]));
    }
    least[-1] = least[0], least[width] = least[width - 1];
}

/* Marks hidden pixels with 1, and with 2 the solid pixels that may touch one. Returns all the marks, or-ed.
 */
static inline int mark_pixels(const picosr_opacity *alpha, const picosr_opacity *inner,
                              const picosr_opacity *outer, const picosr_opacity *least, int width,
                              uint8_t *RESTRICT marks) {
    uint8_t all = 0;
    for (int x = 0; x < width; x++) {
        picosr_opacity close = inner[x],
                       wider = denser(outer[x], denser(outer[x - FILL_AHEAD], outer[x + FILL_AHEAD]));
        for (int d = 1; d <= FILL_NEAR; d++) {
            close = denser(close, denser(inner[x - d], inner[x + d]));
            wider = denser(wider, denser(outer[x - d], outer[x + d]));
        }
        const picosr_opacity faint = close / (int)PICOSR_FAINT, weak = wider / (int)PICOSR_FAINT;
        const picosr_opacity lowest = clearer(least[x], clearer(least[x - 1], least[x + 1]));
        all |= marks[x] = (uint8_t)((alpha[x] <= faint) | ((alpha[x] > weak) & (lowest <= weak)) << 1);
    }
    return all;
}

/* Makes a row's hidden pixels black, and lists the solid pixels that the first round starts from. */
static inline void begin_fill_row(const hidden_fill *fill, int y) {
    const int width = fill->width, apart = picosr_blocks(width) + PICOSR_BLOCK;
    const ptrdiff_t pixel = fill->pixel;
    const fill_record record = record_of(fill, y);
    picosr_opacity *inner =
        (picosr_opacity *)(fill->memory + (fill->rounds + 2) * record_size(width)) + FILL_AHEAD;
    const picosr_opacity *rows[2 * FILL_AHEAD + 1];
    for (int i = 0; i <= 2 * FILL_AHEAD; i++)
        rows[i] = alpha_at(fill, y + i - FILL_AHEAD);
    find_extremes(rows + FILL_AHEAD, width, inner, inner + apart, inner + 2 * apart);
    const int marks =
        mark_pixels(rows[FILL_AHEAD], inner, inner + apart, inner + 2 * apart, width, record.empty);
    int count = 0;
    for (int x = 0; marks & 2 && x < width; x++)
        if (record.empty[x] == 2)
            record.empty[x] = 0, record.places[count++] = x;
    record.ends[0] = record.ends[1] = 0, record.ends[2] = count;
    for (int i = 0; marks & 1 && i < fill->bytes; i++) {
        uint8_t *colour = colour_at(fill, y) + i * fill->channel;
        for (int x = 0; x < width; x++)
            colour[x * pixel] &= (uint8_t)(record.empty[x] - 1);
    }
}

/* Runs one round on row y. Of several givers the first in `ways` wins, so a side goes before a corner. */
static inline void spread_colour(const hidden_fill *fill, int y, const fill_record *records) {
    static const int8_t ways[8][2] = {{1, 1}, {1, -1}, {0, 0}, {2, 0}, {0, 1}, {0, -1}, {2, 1}, {2, -1}};
    const fill_record own = records[1];
    /* The row above has had this round already, so its givers are those of its last round but one. */
    const int32_t *const spans[3] = {records[0].ends, own.ends + 1, records[2].ends + 1};
    const int gives[3] = {y > fill->top && spans[0][0] < spans[0][1], spans[1][0] < spans[1][1],
                          y + 1 < fill->height && spans[2][0] < spans[2][1]};
    int count = own.ends[2];
    if (gives[0] | gives[1] | gives[2]) {
        uint8_t *const colours[3] = {colour_at(fill, y - gives[0]), colour_at(fill, y),
                                     colour_at(fill, y + gives[2])};
        for (int way = 0; way < 8; way++) {
            const int row = ways[way][0];
            for (int i = spans[row][0], end = gives[row] ? spans[row][1] : 0; i < end; i++) {
                const int from = records[row].places[i], to = from + ways[way][1];
                if (!own.empty[to])
                    continue;
                own.empty[to] = 0, own.places[count++] = to;
                for (int b = 0; b < fill->bytes; b++)
                    colours[1][to * fill->pixel + b * fill->channel] =
                        colours[row][from * fill->pixel + b * fill->channel];
            }
        }
    }
    own.ends[0] = own.ends[1], own.ends[1] = own.ends[2], own.ends[2] = count;
}

/* Moves the fill down by a row. The picture must be in as far as FILL_AHEAD rows below `next`. */
static inline void advance_fill(hidden_fill *fill) {
    const int newest = fill->next++, first = picosr_clamp(newest, 0, fill->height) - 1;
    if (newest < fill->height)
        begin_fill_row(fill, newest);
    fill_record records[3] = {record_of(fill, first), record_of(fill, first + 1), record_of(fill, first + 1)};
    /* A round can fill a pixel only if the round before it did, in this call or in one of the last two. */
    const int earlier = picosr_max(fill->reached[0], fill->reached[1]);
    int reached = 0;
    for (int y = first;
         y >= fill->top && newest - y <= picosr_clamp(picosr_max(earlier, reached) + 1, 1, fill->rounds);
         y--) {
        records[2] = records[1], records[1] = records[0], records[0] = record_of(fill, y - 1);
        spread_colour(fill, y, records);
        reached = records[1].ends[2] > records[1].ends[1] ? newest - y : reached;
    }
    fill->reached[1] = fill->reached[0], fill->reached[0] = reached;
}

/* Gives the first column from `x` on where any of three rows differs from the middle row's value at `x`. */
static inline int level_until(const picosr_opacity *const *rows, int x, int width) {
    const picosr_opacity level = rows[1][x];
    while (x < width && rows[0][x] == level && rows[1][x] == level && rows[2][x] == level)
        x++;
    return x;
}

/* Restores the level areas of the middle one of three rows in `out`, which is that row times zoom / cell. */
static inline void keep_level(const picosr_opacity *const *rows, int width, int cell, int zoom,
                              picosr_opacity *out) {
    for (int x = 0, end; x < width; x = picosr_max(end, x + 1)) {
        end = level_until(rows, x, width);
        const picosr_opacity level = rows[1][x];
        const int first = x + (x > 0), last = end - (end < width);
        for (int i = (first * zoom + cell - 1) / cell, stop = (last * zoom + cell - 1) / cell; i < stop; i++)
            out[i] = level;
    }
}
