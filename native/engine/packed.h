/* The packed model, version 2. Every field is made of bytes, so a file runs in place at any alignment.
 *
 * After the header come the routes, the stages' records, the nodes of each route, the stages' data, and last
 * any adapter. A route says how one kind of picture goes through the stages. Its planes are numbered: first
 * its inputs, and then the outputs of each node in turn.
 *
 * Version 1 differs only in having four routes of fixed meanings, which picosr_route_at translates. */
#ifndef PICOSR_PACKED_H
#define PICOSR_PACKED_H

#include "engine/stage.h"

enum { PICOSR_VERSION = 2, PICOSR_MAX_PLANES = 64 };

/* What picosr_adapt has done to a model. With LUMA_ADAPTED, the source's colours need no correcting. With the
 * last two, its denoiser runs first, and with ONLY_DENOISING there is no blur or sharpening to undo after it.
 */
enum { PICOSR_NOT_ADAPTED, PICOSR_ALL_ADAPTED, PICOSR_LUMA_ADAPTED, PICOSR_DENOISING, PICOSR_ONLY_DENOISING };

typedef uint8_t picosr_number[4]; /* The lowest byte comes first. */

/* A picture takes the first route that suits it. One step of the route turns cell x cell pixels of the
 * picture into zoom x zoom pixels of the result. All routes enlarge alike, except that YCbCr keeps its size.
 */
typedef struct {
    /* A format, or PICOSR_RGGB for a mosaic of any pattern. Without a route of its own, a picture with alpha
     * goes through those for its colour and for grey. */
    uint8_t takes;
    uint8_t when; /* Bit n is set if the route serves a model whose `adapted` is n. */
    uint8_t cell, zoom;
    /* The planes in are the picture's channels, each with cell x cell samples a step. For a mosaic they are
     * the four sites of an RGGB cell, each with one sample a step. */
    uint8_t inputs;
    uint8_t outputs, results[3]; /* The number of the result's channels, and the plane that holds each. */
    uint8_t nodes;               /* A route with no nodes is never taken. */
} picosr_route;

/* Gives the plane that holds a channel of the result. A fourth channel is in the plane after the third. */
static inline int picosr_result_plane(const picosr_route *route, int channel) {
    return channel < 3 ? route->results[channel] : route->results[2] + 1;
}

typedef struct {
    uint8_t magic[8];
    picosr_number version;
    picosr_number checksum; /* The Adler-32 of all the bytes after this field. */
    picosr_number size;
    picosr_number adapter; /* The adapter's offset, or the size if there is no adapter. */
    uint8_t routes;        /* The number of routes. In version 1, whether the model demosaics. */
    uint8_t scale;         /* Zero, except in version 1. */
    uint8_t adapted;
    uint8_t padding; /* The picture is extended by this many steps on each side before any stage sees it. */
    uint8_t stages;
} picosr_header;

typedef struct {
    uint8_t kind, sizes[7];
    picosr_number offset, size;
} picosr_record;

typedef struct {
    uint8_t stage, inputs[PICOSR_MAX_INPUTS];
} picosr_node;

static inline uint32_t picosr_value(const picosr_number bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline const picosr_header *picosr_header_of(const picosr_model *model) {
    return (const picosr_header *)model->packed;
}

/* Exported C holds only the model that was written with it, so it needs no reader for version 1. */
static inline int picosr_is_version_1(const picosr_model *model) {
#ifdef PICOSR_EXPORTED
    return (void)model, 0;
#else
    return picosr_header_of(model)->version[0] == 1;
#endif
}

static inline int picosr_route_count(const picosr_model *model) {
    return picosr_is_version_1(model) ? 4 : picosr_header_of(model)->routes;
}

static inline const picosr_record *picosr_records(const picosr_model *model) {
    const size_t route_bytes = picosr_is_version_1(model) ? 4 : sizeof(picosr_route);
    return (const picosr_record *)(model->packed + sizeof(picosr_header) +
                                   picosr_route_count(model) * route_bytes);
}

PICOSR_API picosr_route picosr_route_at(const picosr_model *model, int index);

/* A pixel is hidden if its alpha is at most 1 / PICOSR_FAINT of an alpha near it. */
enum { PICOSR_FAINT = 32 };
static inline int picosr_has_alpha(picosr_format format) {
    return format == PICOSR_GREY_ALPHA || format == PICOSR_RGBA;
}

/* The pixels from one sample of an input plane to the next, along either side. */
static inline int picosr_pitch(picosr_route route) { return route.takes == PICOSR_RGGB ? 2 : 1; }

/* Finds a route's first node. */
PICOSR_API const picosr_node *picosr_nodes(const picosr_model *model, int route);

/* Fills in `stage` for rows of `width` steps. Returns 0 if the stage's sizes or data are out of range. */
PICOSR_API int picosr_describe(const picosr_model *model, int index, int width, picosr_stage *stage);

/* What the driver must know of a plane before it has memory. */
typedef struct {
    int16_t layout, halvings, lag;
    int16_t kept;   /* The ring holds this many rows of steps before the newest. */
    int16_t margin; /* The steps that readers need left and right of a row. */
} picosr_need;

/* How a route runs. */
typedef struct {
    picosr_route route;
    int planes, lag;
    uint64_t stage_memory;
    picosr_need needs[PICOSR_MAX_PLANES];
} picosr_plan;

/* Works out the plan for rows of `width` steps, and writes each node's stage to `stages` unless that is null.
 * Returns 0 if the stages do not fit together. */
PICOSR_API int picosr_make_plan(const picosr_model *model, int route, int width, picosr_plan *plan,
                                picosr_stage *stages);

/* Like picosr_run, but calls `wanted` with the input row before each output row, and stops if that gives 0.
 */
typedef int picosr_wanted(void *context, int row);
PICOSR_API picosr_status picosr_run_while(const picosr_model *model, const picosr_picture *in, int start,
                                          int stop, const picosr_picture *out, void *buffer, size_t size,
                                          picosr_wanted *wanted, void *context);

/* Makes a packed model's size and checksum fit its first `size` bytes. */
PICOSR_API void picosr_seal(uint8_t *packed, size_t size);

/* Rounds an address up to a block. The caller may have declared the memory as bytes, while the engine keeps
 * other types there. The volatile copy hides the declaration, so that no optimiser relies on that type. */
static inline uint8_t *picosr_aligned(void *memory) {
    uint8_t *volatile untyped = (uint8_t *)memory + (0 - (uintptr_t)memory) % PICOSR_BLOCK;
    return untyped;
}

#endif
