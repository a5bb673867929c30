/* Enlarges pixel art by repeating each pixel, and then cutting off the corners that stick out of a slanting
 * edge. A cut corner takes a neighbour's colour whole, so nothing is blended. The way that an edge leans is
 * found as in Hyllian's xBR: it runs along the diagonal on which nearby pixels differ less.
 *
 * The sizes are the scale, the number of channels, and whether to give moves in place of colours. With two or
 * four channels, the last is alpha. */
#include "engine/stage.h"

#include <string.h>

/* A move says which pixel of the input a pixel of the result copies. */
enum { MOVE_NONE, MOVE_LEFT, MOVE_RIGHT, MOVE_UP, MOVE_DOWN };

/* Each block of 2x2 pixels, named by its top left pixel, has four gaps: the differences along its top, its
 * left side and its two diagonals. A ring holds those of the blocks in the rows from -2 to 1. */
enum { GAP_TOP, GAP_SIDE, GAP_FALLING, GAP_RISING, GAP_KINDS, GAP_ROWS = 4, GAP_MARGIN = 2 };

/* A row of pixels as red, green, blue and alpha, whatever its own channels are. */
typedef struct {
    const uint8_t *of[4];
} art_row;

/* The memory holds the ring, two rows of leans and a row of opaque alpha, each in a slot of this length. */
enum { SLOT_LEANS = GAP_ROWS * GAP_KINDS, SLOT_OPAQUE = SLOT_LEANS + 2, ART_SLOTS };
static int16_t *art_slot(const picosr_stage *stage, int slot) {
    return (int16_t *)stage->memory + (size_t)slot * (stage->length + 2 * GAP_MARGIN) + GAP_MARGIN;
}

static int16_t *gaps_of(const picosr_stage *stage, int kind, int dy) {
    return art_slot(stage, (stage->y + dy + GAP_ROWS) % GAP_ROWS * GAP_KINDS + kind);
}

static art_row art_row_at(const picosr_stage *stage, int dy) {
    art_row row;
    for (int c = 0; c < 3; c++)
        row.of[c] = picosr_input(stage, stage->inputs < 3 ? 0 : c, dy);
    row.of[3] = stage->inputs % 2 ? (const uint8_t *)art_slot(stage, SLOT_OPAQUE)
                                  : picosr_input(stage, stage->inputs - 1, dy);
    return row;
}

static inline uint8_t byte_gap(uint8_t a, uint8_t b) { return (uint8_t)((a > b ? a : b) - (a > b ? b : a)); }

/* Colour counts as far as both pixels are opaque, so a clear pixel's colour counts for nothing. Clear against
 * opaque is 2040, which is more than any two colours differ. A lean sums eight gaps, and fits 16 bits. */
static void measure_gaps(int16_t *out, art_row a, int a_shift, art_row b, int b_shift, int width) {
    const uint8_t *const p[4] = {a.of[0] + a_shift, a.of[1] + a_shift, a.of[2] + a_shift, a.of[3] + a_shift};
    const uint8_t *const q[4] = {b.of[0] + b_shift, b.of[1] + b_shift, b.of[2] + b_shift, b.of[3] + b_shift};
    /* The vectoriser needs to know that the results overlap no input, so they go through a local array. */
    for (int at = -GAP_MARGIN; at <= width; at += PICOSR_BLOCK) {
        int16_t gaps[PICOSR_BLOCK];
        const int count = picosr_clamp(width + 1 - at, 0, PICOSR_BLOCK);
        for (int i = 0, x = at; i < count; i++, x++) {
            const uint16_t colour = (uint16_t)(2 * byte_gap(p[0][x], q[0][x]) +
                                               3 * byte_gap(p[1][x], q[1][x]) + byte_gap(p[2][x], q[2][x]));
            const uint16_t shown = (uint16_t)(257 * (p[3][x] < q[3][x] ? p[3][x] : q[3][x]));
            gaps[i] = (int16_t)(((uint32_t)(uint16_t)(colour + (colour > 0)) * shown >> 16) +
                                8 * byte_gap(p[3][x], q[3][x]));
        }
        memcpy(out + at, gaps, count * sizeof *gaps);
    }
}

static void measure_blocks(const picosr_stage *stage, int dy) {
    const art_row upper = art_row_at(stage, dy), lower = art_row_at(stage, dy + 1);
    measure_gaps(gaps_of(stage, GAP_TOP, dy), upper, 0, upper, 1, stage->width);
    measure_gaps(gaps_of(stage, GAP_SIDE, dy), upper, 0, lower, 0, stage->width);
    measure_gaps(gaps_of(stage, GAP_FALLING, dy), upper, 0, lower, 1, stage->width);
    measure_gaps(gaps_of(stage, GAP_RISING, dy), upper, 1, lower, 0, stage->width);
}

static int16_t *leans_of(const picosr_stage *stage, int dy) {
    return art_slot(stage, SLOT_LEANS + (stage->y + dy + 2) % 2);
}

/* A block's lean is positive where an edge follows its rising diagonal, and negative for its falling one. The
 * block itself counts as much as its four neighbours together. */
static void measure_leans(const picosr_stage *stage, int dy) {
    int16_t *leans = leans_of(stage, dy);
    const int width = stage->width;
    memset(leans - 1, 0, (width + 1) * sizeof *leans);
    for (int kind = GAP_FALLING; kind <= GAP_RISING; kind++) {
        const int16_t *above = gaps_of(stage, kind, dy - 1), *own = gaps_of(stage, kind, dy),
                      *below = gaps_of(stage, kind, dy + 1);
        for (int x = -1; x < width; x++) /* The second turn leaves falling less rising. */
            leans[x] = (int16_t)(-leans[x] - (4 * own[x] + own[x - 1] + own[x + 1] + above[x] + below[x]));
    }
}

/* One of the four corners of the present row's pixels, seen as if it were the lower right one:
 *
 *     a b c
 *     d e f      The pixel is e, and its corner touches f, h and i.
 *     g h i j
 *         k
 *
 * Each row of gaps is named by the two pixels that it lies between, and is indexed by the column of e. */
typedef struct {
    int dx, dy;
    const int16_t *lean, *ef, *eh, *ec, *eg, *ea, *fi, *hi, *dg, *gh, *bc, *cf, *ei, *ed, *eb, *ij, *ik;
    art_row own, other;
} art_corner;

static art_corner corner_towards(const picosr_stage *stage, int dx, int dy) {
    const int near_x = dx > 0 ? 0 : -1, far_x = -1 - near_x, near_y = dy > 0 ? 0 : -1, far_y = -1 - near_y;
    const int through = dx == dy ? GAP_FALLING : GAP_RISING, across = dx == dy ? GAP_RISING : GAP_FALLING;
    const art_corner corner = {.dx = dx,
                               .dy = dy,
                               .lean = leans_of(stage, near_y) + near_x,
                               .ef = gaps_of(stage, GAP_TOP, 0) + near_x,
                               .eh = gaps_of(stage, GAP_SIDE, near_y),
                               .ec = gaps_of(stage, across, far_y) + near_x,
                               .eg = gaps_of(stage, across, near_y) + far_x,
                               .ea = gaps_of(stage, through, far_y) + far_x,
                               .fi = gaps_of(stage, GAP_SIDE, near_y) + dx,
                               .hi = gaps_of(stage, GAP_TOP, dy) + near_x,
                               .dg = gaps_of(stage, GAP_SIDE, near_y) - dx,
                               .gh = gaps_of(stage, GAP_TOP, dy) + far_x,
                               .bc = gaps_of(stage, GAP_TOP, -dy) + near_x,
                               .cf = gaps_of(stage, GAP_SIDE, far_y) + dx,
                               .ei = gaps_of(stage, through, near_y) + near_x,
                               .ed = gaps_of(stage, GAP_TOP, 0) + far_x,
                               .eb = gaps_of(stage, GAP_SIDE, far_y),
                               .ij = gaps_of(stage, GAP_TOP, dy) + near_x + dx,
                               .ik = gaps_of(stage, GAP_SIDE, near_y + dy) + dx,
                               .own = art_row_at(stage, 0),
                               .other = art_row_at(stage, dy)};
    return corner;
}

/* Orders pixels by how much they look like an outline: the more opaque, and then the darker. */
static int32_t boldness(const art_row *row, int x) {
    const int red = row->of[0][x], green = row->of[1][x], blue = row->of[2][x];
    return (int32_t)row->of[3][x] << 19 | (2047 - (2 * red + 3 * green + blue)) << 8 | green;
}

static void cut_corner(const picosr_stage *stage, const art_corner *corner, int x,
                       uint8_t *(*out)[PICOSR_MAX_SCALE]) {
    /* Two pixels are alike if their gap is at most half of the edge's contrast. */
    const int sideways = corner->ef[x] <= corner->eh[x],
              alike = (sideways ? corner->ef[x] : corner->eh[x]) / 2;
    const int goes_up = corner->ec[x] <= alike, goes_down = corner->eg[x] <= alike;
    if (!goes_up && !goes_down) /* A single dot and the corner of a rectangle stay square. */
        return;
    /* Where a pixel differs from all four beside it, crossing diagonals are dithering, and no line. */
    if (corner->ei[x] <= alike && ((corner->ed[x] > alike && corner->eb[x] > alike) ||
                                   (corner->ij[x] > alike && corner->ik[x] > alike)))
        return;
    /* An edge with steps of two pixels gets a cut that runs the whole length of the pixel's side. */
    const int shallow = !goes_down && corner->dg[x] > alike && corner->gh[x] < corner->dg[x];
    const int steep = !goes_up && corner->bc[x] > alike && corner->cf[x] < corner->bc[x];
    const art_row *from = sideways ? &corner->own : &corner->other;
    const int from_x = sideways ? x + corner->dx : x, scale = stage->makes;

    /* At an even scale, a cut at 45 degrees runs through the centres of pixels. Both sides of the edge must
     * give those to the same colour: that of a line one pixel wide, or else the bolder. */
    int takes_centres = 0;
    if (!shallow && !steep && scale % 2 == 0) {
        const int is_thin = corner->ea[x] > alike,
                  meets_thin = corner->fi[x] > alike && corner->hi[x] > alike;
        takes_centres =
            is_thin != meets_thin ? meets_thin : boldness(from, from_x) > boldness(&corner->own, x);
    }
    const int move =
        sideways ? (corner->dx < 0 ? MOVE_LEFT : MOVE_RIGHT) : (corner->dy < 0 ? MOVE_UP : MOVE_DOWN);
    uint8_t values[4];
    for (int c = 0; c < stage->inputs; c++)
        values[c] = stage->sizes[2] ? (uint8_t)move : from->of[stage->inputs == 2 ? 3 * c : c][from_x];

    /* u and v count the result's pixels from the corner. Their centres are at u + 1/2 and v + 1/2. */
    const int u_weight = shallow ? 1 : 2, v_weight = steep ? 1 : 2, limit = 2 * scale + takes_centres;
    for (int v = 0; u_weight + v_weight * (2 * v + 1) < limit; v++)
        for (int u = 0; u_weight * (2 * u + 1) + v_weight * (2 * v + 1) < limit; u++)
            for (int c = 0; c < stage->inputs; c++)
                out[c][corner->dy > 0 ? scale - 1 - v : v][x * scale + (corner->dx > 0 ? scale - 1 - u : u)] =
                    values[c];
}

static void cut_corners(const picosr_stage *stage, int dx, int dy, uint8_t *(*out)[PICOSR_MAX_SCALE]) {
    const art_corner corner = corner_towards(stage, dx, dy);
    const int16_t sign = (int16_t)(dx * dy);
    for (int at = 0; at < stage->width; at += PICOSR_BLOCK) {
        /* Few corners are candidates, so they are marked in a loop that vectorises, and skipped by eights. */
        uint8_t marks[PICOSR_BLOCK];
        for (int i = 0, x = at; i < PICOSR_BLOCK; i++, x++)
            marks[i] =
                (uint8_t)(((int16_t)(sign * corner.lean[x]) > 0) & (corner.ef[x] > 0) & (corner.eh[x] > 0));
        for (int i = 0; i < PICOSR_BLOCK; i += 8) {
            uint64_t any;
            memcpy(&any, marks + i, sizeof any);
            for (int j = i; any && j < i + 8 && at + j < stage->width; j++)
                if (marks[j])
                    cut_corner(stage, &corner, at + j, out);
        }
    }
}

static inline void repeat_samples(uint8_t *out, const uint8_t *in, int width, int scale) {
    for (int x = 0; x < width; x++)
        for (int i = 0; i < scale; i++)
            out[x * scale + i] = in[x];
}

static void corners_run(const picosr_stage *stage) {
    const int scale = stage->makes, width = stage->width;
    if (!stage->done) {
        memset(art_slot(stage, SLOT_OPAQUE) - GAP_MARGIN, 255,
               (stage->length + 2 * GAP_MARGIN) * sizeof(int16_t));
        for (int dy = -2; dy < 1; dy++)
            measure_blocks(stage, dy);
        measure_leans(stage, -1);
    }
    measure_blocks(stage, 1);
    measure_leans(stage, 0);

    uint8_t *out[4][PICOSR_MAX_SCALE];
    for (int c = 0; c < stage->inputs; c++) {
        uint8_t *first = out[c][0] = picosr_output(stage, c, 0);
        const uint8_t *in = picosr_input(stage, c, 0);
        if (stage->sizes[2])
            memset(first, MOVE_NONE, (size_t)width * scale);
        else if (scale == 2) /* A constant scale lets the compiler vectorise. */
            repeat_samples(first, in, width, 2);
        else if (scale == 3)
            repeat_samples(first, in, width, 3);
        else
            repeat_samples(first, in, width, 4);
        for (int dy = 1; dy < scale; dy++)
            out[c][dy] = memcpy(picosr_output(stage, c, dy), first, (size_t)width * scale);
    }
    for (int corner = 0; corner < 4; corner++)
        cut_corners(stage, corner % 2 * 2 - 1, corner / 2 * 2 - 1, out);
}

int picosr_corners_stage(picosr_stage *stage) {
    const int scale = stage->sizes[0], channels = stage->sizes[1];
    if (scale < 2 || scale > PICOSR_MAX_SCALE || channels < 1 || channels > 4 || stage->sizes[2] > 1)
        return 0;
    picosr_declare(stage, channels, channels, scale);
    stage->border = stage->margin = GAP_MARGIN;
    stage->memory_size = (uint64_t)ART_SLOTS * (stage->length + 2 * GAP_MARGIN) * sizeof(int16_t);
    stage->run = corners_run;
    return 1;
}
