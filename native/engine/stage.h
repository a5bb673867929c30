/* What a stage sees of the engine: planes to read, planes to write, and memory of its own.
 *
 * A picture is a grid of steps, which are pixels or cells of 2x2 pixels. The driver runs a stage on one row
 * of steps at a time, from the top down. Past any edge, the stage finds the edge's samples repeated.
 *
 * A stage may also work on a grid that has been halved one or more times, and then runs that much less often.
 * It sees only its own grid's width and rows. */
#ifndef PICOSR_STAGE_H
#define PICOSR_STAGE_H

#include "engine/isa.h"
#include "stages/kinds.h"

enum {
    PICOSR_BLOCK = 64, /* Rows are padded to a multiple of this, so that kernels can work in whole vectors. */
    PICOSR_MAX_INPUTS = 8,
    PICOSR_MAX_SCALE = 4,
    PICOSR_MAX_HALVINGS = 3
};

/* A plane's layout is a zoom or a detail. A zoom of z has z x z bytes a step. PICOSR_DETAIL(n) has n rows of
 * `length` int16 values in each of its rows. The values are in 32nds of a grey level, and have no border. */
#define PICOSR_DETAIL(count) (-(count))

/* The last few rows of a plane, in a ring. */
typedef struct {
    uint8_t *samples;
    int stride, rows;
    int zoom, margin;
    int span;        /* The steps in a row of its grid. */
    int top, bottom; /* A row beyond these is read as the nearer of them. */
} picosr_plane;

typedef struct picosr_stage picosr_stage;
typedef void picosr_stage_work(const picosr_stage *stage);

struct picosr_stage {
    /* Given to the stage's kind. `sizes` and `data` come from the packed model, unchecked. */
    const uint8_t *sizes;
    const int8_t *data;
    uint32_t data_size;
    const uint8_t *prepared; /* What `prepare` wrote, or null if it has not been called. */
    int level;
    int width, length; /* The steps in a row, and the same rounded up to whole blocks. */

    /* Declared by the kind. The border is in steps up and down, and the margin in steps left and right. */
    int inputs, outputs, takes[PICOSR_MAX_INPUTS], makes;
    int border, margin;
    /* Bit n is set if input n lies on a grid of twice, or of half, the stage's own size. The border and the
     * margin then count that grid's steps, and the stage finds those rows by picosr_plane_row. */
    uint8_t finer, coarser;
    uint64_t memory_size;
    picosr_stage_work *run;
    size_t (*prepare)(const picosr_stage *stage,
                      uint8_t *memory); /* Optional. With null `memory`, gives the size. */

    /* Set by the driver. The memory is aligned, and zeroed before the first row. */
    picosr_plane *in[PICOSR_MAX_INPUTS], *out;
    void *memory;
    int halvings; /* How many times its grid has been halved. */
    int lag;      /* The stage runs this many of the picture's steps behind the picture. */
    int y, done;  /* The present row of steps, and how many this stage has run before it. */
};

/* A kind of stage fills in what it declares. It returns 0 if the sizes or the data are out of range. */
typedef int picosr_kind(picosr_stage *stage);
#define PICOSR_DECLARE_KIND(number, name) PICOSR_API picosr_kind picosr_##name##_stage;
PICOSR_KINDS(PICOSR_DECLARE_KIND)

/* Declares `inputs` planes of zoom 1 to read, and `outputs` planes of one layout to write. */
static inline void picosr_declare(picosr_stage *stage, int inputs, int outputs, int makes) {
    for (int i = 0; i < inputs; i++)
        stage->takes[i] = 1;
    stage->inputs = inputs, stage->outputs = outputs, stage->makes = makes;
}

static inline int picosr_clamp(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}
static inline int picosr_max(int a, int b) { return a > b ? a : b; }
static inline int picosr_distance(int a, int b) { return a - b < 0 ? b - a : a - b; }

/* Divides by 2^bits, rounding down. C leaves a negative number's shift to the compiler, so this shifts its
 * complement. */
static inline int32_t picosr_floor_shift(int32_t value, int bits) {
    return value < 0 ? ~(~value >> bits) : value >> bits;
}
static inline int32_t picosr_shift_rounded(int32_t value, int bits) {
    return picosr_floor_shift(value + (1 << (bits - 1)), bits);
}
static inline int picosr_blocks(int n) { return (n + PICOSR_BLOCK - 1) / PICOSR_BLOCK * PICOSR_BLOCK; }

static inline int picosr_halved(int steps, int halvings) { return ((steps - 1) >> halvings) + 1; }

static inline uint8_t *picosr_plane_row(const picosr_plane *plane, int y) {
    return plane->samples +
           (size_t)(picosr_clamp(y, plane->top, plane->bottom) % plane->rows) * plane->stride;
}

/* The next two functions give row `dy` of an input or an output, counted in its own rows from the top of the
 * present step. */
static inline const uint8_t *picosr_input(const picosr_stage *stage, int input, int dy) {
    return picosr_plane_row(stage->in[input], stage->y * stage->in[input]->zoom + dy);
}
static inline uint8_t *picosr_output(const picosr_stage *stage, int output, int dy) {
    return picosr_plane_row(stage->out + output, stage->y * stage->out->zoom + dy);
}

#endif
