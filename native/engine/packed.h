/* The packed model, version 1. Every field is made of bytes, so a file runs in place at any alignment.
 *
 * After the header come its stages, then the nodes of each route, then the stages' data, and last any
 * adapter. A route says how one format of picture goes through the stages. Its planes are numbered: first the
 * picture's channels, or the four samples of an RGGB cell, and then the outputs of each node in turn. */
#ifndef PICOSR_PACKED_H
#define PICOSR_PACKED_H

#include "engine/stage.h"

enum { PICOSR_VERSION = 1, PICOSR_MAX_PLANES = 64 };

/* A model that has been adapted to a source with faulty colours takes RGB by a route of its own, which
 * corrects them first. */
enum { PICOSR_NOT_ADAPTED, PICOSR_ALL_ADAPTED, PICOSR_LUMA_ADAPTED };
enum { PICOSR_ROUTE_PLANE, PICOSR_ROUTE_RGB, PICOSR_ROUTE_ADAPTED_RGB, PICOSR_ROUTE_YCBCR, PICOSR_ROUTES };

typedef uint8_t picosr_number[4]; /* The lowest byte comes first. */

typedef struct {
    uint8_t nodes;      /* There are none in a route that the model lacks. */
    uint8_t results[3]; /* These planes are the output's channels. */
} picosr_route;

typedef struct {
    uint8_t magic[8];
    picosr_number version;
    picosr_number checksum; /* It is the Adler-32 of everything after it. */
    picosr_number size;
    picosr_number adapter; /* It is where the adapter begins, or the size if there is none. */
    uint8_t demosaics, scale, adapted;
    uint8_t padding; /* The picture is extended by this many steps on each side before any stage sees it. */
    uint8_t stages;
    picosr_route routes[PICOSR_ROUTES];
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

static inline const picosr_record *picosr_records(const picosr_model *model) {
    return (const picosr_record *)(picosr_header_of(model) + 1);
}

/* Gives how many times a route enlarges its picture. */
static inline int picosr_route_scale(const picosr_model *model, int route) {
    return route == PICOSR_ROUTE_YCBCR ? 1 : model->scale;
}

/* Finds a route's first node. */
PICOSR_API const picosr_node *picosr_nodes(const picosr_model *model, int route);

/* Has a stage declare itself for rows of `width` steps. Returns 0 if it cannot. */
PICOSR_API int picosr_describe(const picosr_model *model, int index, int width, picosr_stage *stage);

/* What the driver must know of a plane before it has memory. */
typedef struct {
    int16_t layout, lag;
    int16_t kept;   /* The ring holds this many rows of steps before the newest. */
    int16_t margin; /* It is in steps. */
} picosr_need;

/* How a route runs. */
typedef struct {
    int sources, results, planes, lag;
    uint64_t stage_memory;
    picosr_need needs[PICOSR_MAX_PLANES];
} picosr_plan;

/* Works out the plan for rows of `width` steps. Returns 0 if the stages do not fit together. Unless `stages`
 * is null, it also gets each node's stage. */
PICOSR_API int picosr_make_plan(const picosr_model *model, int route, int width, picosr_plan *plan,
                                picosr_stage *stages);

/* As picosr_run, but it asks before each row whether its input row is still wanted, and ends if it is not. */
typedef int picosr_wanted(void *context, int row);
PICOSR_API picosr_status picosr_run_while(const picosr_model *model, const picosr_picture *in, int start,
                                          int stop, const picosr_picture *out, void *buffer, size_t size,
                                          picosr_wanted *wanted, void *context);

/* Makes a packed model's size and checksum fit its first `size` bytes. */
PICOSR_API void picosr_seal(uint8_t *packed, size_t size);

/* The caller's memory may be declared as bytes, yet holds other types. No optimiser sees through the copy. */
static inline uint8_t *picosr_aligned(void *memory) {
    uint8_t *volatile untyped = (uint8_t *)memory + (0 - (uintptr_t)memory) % PICOSR_BLOCK;
    return untyped;
}

#endif
