/* Tells pixel art from other pictures: it has few colours, and its slanting edges are hard steps. */
#include "inspect/inspect.h"

enum {
    /* The least difference across an edge, in any channel, for it to count. Dithering and a photo's reduced
     * palette step between neighbouring colours, which are nearer than the first. */
    BOLD = 104,
    PLAIN = 16,
    SPRITE_SIDE = 48,
    SPRITE_COLOURS = 24,
    ONE_BIT_SIDE = 128,
    MOST_ALPHAS = 4,
    MOST_COLOURS = 256,
    MOST_LINES = PICOSR_MOST_TILES * PICOSR_TILE
};

/* The rows, or the columns, that are looked at. */
typedef struct {
    int count;
    ptrdiff_t offsets[MOST_LINES];
    uint8_t touches[MOST_LINES]; /* Whether a line is next to the one before it in the whole picture. */
} lines;

typedef struct {
    const uint8_t *samples;
    ptrdiff_t green, alpha; /* The offsets of two channels. Each is 0 if the picture lacks it. */
    lines rows, columns;
} grid;

static void sample_lines(lines *of, int side, ptrdiff_t step) {
    of->count = 0;
    for (int place; (place = picosr_sample_place(side, of->count)) >= 0;)
        of->offsets[of->count++] = place * step;
}

/* Gives a pixel as one number, whose bytes from the lowest are RGBA. Every clear pixel is 0. */
static uint32_t word_at(const grid *g, ptrdiff_t offset) {
    const uint8_t *red = g->samples + offset;
    const uint32_t alpha = g->alpha ? red[g->alpha] : 255;
    return alpha ? red[0] | (uint32_t)red[g->green] << 8 | (uint32_t)red[2 * g->green] << 16 | alpha << 24
                 : 0;
}

static uint32_t word(const grid *g, int y, int x) {
    return word_at(g, g->rows.offsets[y] + g->columns.offsets[x]);
}

/* Whether more neighbours differ by a level or two than are equal, as in a photo. It reads a few rows. */
static int is_finely_graded(const grid *g) {
    int balance = 0;
    for (int y = 5; y < g->rows.count; y += picosr_max(5, g->rows.count / 8))
        for (int x = 1; x < g->columns.count; x++) {
            const uint32_t left = word(g, y, x - 1), right = word(g, y, x);
            const uint8_t step = left && right ? (uint8_t)((right >> 8) - (left >> 8)) : 0;
            balance += !step ? -1 : step <= 2 || step >= 254;
        }
    return balance > 0;
}

/* Counts the different values that the bits `mask` have in every `step`th row, as far as `most` + 1. */
static int count_values(const grid *g, int step, uint32_t mask, int most) {
    enum { BITS = 9 };
    uint32_t seen[1 << BITS] = {0};
    int count = 0;
    for (int y = 0; y < g->rows.count; y += step)
        for (int x = 0; x < g->columns.count; x++) {
            const uint32_t key = (word(g, y, x) & mask) ^ 1; /* No word is 1, so 0 marks a free slot. */
            uint32_t slot = (uint32_t)(key * UINT32_C(2654435761)) >> (32 - BITS);
            while (seen[slot] && seen[slot] != key)
                slot = (slot + 1) % (1 << BITS);
            if (!seen[slot] && ++count > most)
                return count;
            seen[slot] = key;
        }
    return count;
}

static int lines_differ(const grid *g, ptrdiff_t one, ptrdiff_t other, const lines *along) {
    for (int i = 0; i < along->count; i++)
        if (word_at(g, one + along->offsets[i]) != word_at(g, other + along->offsets[i]))
            return 1;
    return 0;
}

static int common_divisor(int a, int b) { return b ? common_divisor(b, a % b) : a; }

/* Keeps one line for each line of the art's own pixels, and gives the whole factor by which the art has been
 * enlarged. The whole picture has `side` such lines. */
static int keep_own_lines(const grid *g, lines *own, const lines *along, int side) {
    int first = 0, last = 0, edges = 0, factor = 0, kept = 0;
    for (int i = 1; i < own->count; i++) {
        const int place = picosr_sample_place(side, i); /* Tiles may overlap, and show an edge twice. */
        if (place > last && place == picosr_sample_place(side, i - 1) + 1 &&
            lines_differ(g, own->offsets[i - 1], own->offsets[i], along)) {
            first = edges++ ? first : place;
            factor = common_divisor(factor, (last = place) - first);
        }
    }
    factor = edges > 4 ? factor : 1;
    for (int i = 0, before = -2; i < own->count; i++) {
        const int cell = (picosr_sample_place(side, i) + factor - first % factor) / factor;
        if (cell != before)
            own->offsets[kept] = own->offsets[i], own->touches[kept++] = cell == before + 1;
        before = cell;
    }
    own->count = kept;
    return factor;
}

/* Counts of the 2x2 blocks that lie on a slanting edge, and of those that are steps, with an equal diagonal.
 * Anti-aliasing makes few steps. */
typedef struct {
    int slants, steps;
} tally;

typedef struct {
    tally any, plain, bold;
    int pixels, clear, translucent;
} census;

static int contrast_of(const uint32_t *block) {
    int contrast = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        int low = 255, high = 0;
        for (int i = 0; i < 4; i++) {
            const int value = block[i] >> shift & 255;
            low = value < low ? value : low, high = picosr_max(high, value);
        }
        contrast = picosr_max(contrast, high - low);
    }
    return contrast;
}

static void add_slant(tally *to, int counts, int is_step) {
    to->slants += counts, to->steps += counts && is_step;
}

static census take_census(const grid *g) {
    census found = {{0, 0}, {0, 0}, {0, 0}, g->rows.count * g->columns.count, 0, 0};
    for (int y = 0; y < g->rows.count; y++)
        for (int x = 0; x < g->columns.count; x++) {
            const uint32_t d = word(g, y, x);
            found.clear += !d, found.translucent += d && d >> 24 != 255;
            if (!g->rows.touches[y] || !g->columns.touches[x])
                continue;
            const uint32_t a = word(g, y - 1, x - 1), b = word(g, y - 1, x), c = word(g, y, x - 1);
            if ((a == b && c == d) || (a == c && b == d))
                continue;
            const uint32_t block[4] = {a, b, c, d};
            const int contrast = contrast_of(block), is_step = a == d || b == c;
            add_slant(&found.any, 1, is_step);
            add_slant(&found.plain, contrast >= PLAIN, is_step);
            add_slant(&found.bold, contrast >= BOLD, is_step);
        }
    return found;
}

static int are_steps(tally edges, int percent, int pixels) {
    return edges.steps >= 6 && 100 * edges.steps >= percent * edges.slants && 50 * edges.steps >= pixels;
}

int picosr_is_pixel_art(const picosr_picture *picture, int width, int height) {
    const int channels = picosr_channels(picture->format);
    grid g;
    g.samples = picture->samples;
    g.green = channels >= 3 ? picture->channel : 0;
    g.alpha = picosr_has_alpha(picture->format) ? (channels - 1) * picture->channel : 0;
    sample_lines(&g.rows, picture->height, picture->row);
    sample_lines(&g.columns, picture->width, picture->pixel);
    if (is_finely_graded(&g) ||
        count_values(&g, 1 + g.rows.count * g.columns.count / 4096, UINT32_MAX, MOST_COLOURS) > MOST_COLOURS)
        return 0;

    const int down = keep_own_lines(&g, &g.rows, &g.columns, height),
              across = keep_own_lines(&g, &g.columns, &g.rows, width), factor = down < across ? down : across,
              side = picosr_max(width, height) / factor;
    const census found = take_census(&g);
    /* A large opaque picture could be a photo with a small palette, so it needs more steps than a sprite. */
    const int is_bold = are_steps(found.bold,
                                  found.clear               ? 35
                                  : side <= 2 * SPRITE_SIDE ? 40
                                                            : 50,
                                  found.pixels);
    if (!is_bold && !((factor > 1 || side <= SPRITE_SIDE) && are_steps(found.plain, 25, found.pixels)))
        return 0;
    if (2 * found.translucent > found.any.steps && count_values(&g, 1, 0xff000000, MOST_ALPHAS) > MOST_ALPHAS)
        return 0;
    if (factor > 1)
        return 1;
    const int colours = count_values(&g, 1, UINT32_MAX, SPRITE_COLOURS);
    if (colours <= 2) /* It may be a scan, or a photo in one bit. */
        return side <= ONE_BIT_SIDE && found.any.steps < found.pixels / 2;
    return is_bold || colours <= SPRITE_COLOURS;
}
