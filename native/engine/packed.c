/* Checks a packed model, and finds its parts. */
#include "engine/packed.h"
#if PICOSR_ADAPTS
#include "adapt/adapter.h"
#endif

#include <limits.h>
#include <string.h>

typedef char needs_an_int_of_32_bits[INT_MAX >= 0x7fffffff ? 1 : -1];

static picosr_kind *find_kind(int wanted) {
#define MATCH_KIND(number, name) wanted == number ? picosr_##name##_stage:
    return PICOSR_KINDS(MATCH_KIND) NULL;
}

/* A route of version 1 is only its `nodes` and its `results`. The rest follows from its place. */
static picosr_route version_1_route(const picosr_header *header, int index) {
    static const picosr_route upscaling[4] = {{PICOSR_GREY, 7, 1, 1, 1, 1, {0}, 0},
                                              {PICOSR_RGB, 5, 1, 1, 3, 3, {0}, 0},
                                              {PICOSR_RGB, 2, 1, 1, 3, 3, {0}, 0},
                                              {PICOSR_YCBCR, 6, 1, 1, 3, 3, {0}, 0}};
    static const picosr_route demosaicing = {PICOSR_RGGB, 7, 2, 2, 4, 3, {0}, 0};
    const uint8_t *stored = (const uint8_t *)(header + 1) + 4 * index;
    picosr_route route = header->routes ? demosaicing : upscaling[index];
    if (route.takes != PICOSR_YCBCR)
        route.zoom = (uint8_t)(route.cell * header->scale);
    route.nodes = stored[0];
    memcpy(route.results, stored + 1, sizeof route.results);
    return route;
}

picosr_route picosr_route_at(const picosr_model *model, int index) {
    const picosr_header *header = picosr_header_of(model);
    return picosr_is_version_1(model) ? version_1_route(header, index)
                                      : ((const picosr_route *)(header + 1))[index];
}

const picosr_node *picosr_nodes(const picosr_model *model, int route) {
    const picosr_node *nodes = (const picosr_node *)(picosr_records(model) + picosr_header_of(model)->stages);
    for (int before = 0; before < route; before++)
        nodes += picosr_route_at(model, before).nodes;
    return nodes;
}

static int declare(const picosr_model *model, int index, int width, const uint8_t *prepared,
                   picosr_stage *stage) {
    const picosr_record *record = picosr_records(model) + index;
    memset(stage, 0, sizeof *stage);
    stage->sizes = record->sizes;
    stage->data = (const int8_t *)model->packed + picosr_value(record->offset);
    stage->data_size = picosr_value(record->size);
    stage->prepared = prepared;
    stage->level = model->level;
    stage->width = width;
    stage->length = picosr_blocks(width);
    return find_kind(record->kind)(stage);
}

/* Prepared memory begins with each stage's offset in it, and then has each stage's part. */
int picosr_describe(const picosr_model *model, int index, int width, picosr_stage *stage) {
    const uint8_t *prepared = model->prepared;
    return declare(model, index, width, prepared ? prepared + ((const size_t *)prepared)[index] : NULL,
                   stage);
}

/* Returns the bytes that the prepared stages take, or 0 if none has anything to prepare. */
static size_t prepare_stages(const picosr_model *model, uint8_t *memory) {
    const int count = picosr_header_of(model)->stages;
    const size_t first = (size_t)picosr_blocks(count * (int)sizeof(size_t));
    uint64_t size = first;
    for (int index = 0; index < count; index++) {
        picosr_stage stage;
        declare(model, index, 1, NULL, &stage);
        if (memory)
            ((size_t *)memory)[index] = (size_t)size;
        if (stage.prepare)
            size += stage.prepare(&stage, memory ? memory + size : NULL);
    }
    return size > first && size < SIZE_MAX / 2 ? (size_t)size + PICOSR_BLOCK : 0;
}

size_t picosr_prepared_size(const picosr_model *model) {
    return picosr_best_level() ? prepare_stages(model, NULL) : 0;
}

picosr_status picosr_prepare(picosr_model *model, void *memory, size_t size) {
    const size_t needed = picosr_prepared_size(model);
    if (!needed)
        return PICOSR_OK;
    if (!memory || size < needed)
        return PICOSR_SHORT_BUFFER;
    prepare_stages(model, picosr_aligned(memory));
    model->prepared = picosr_aligned(memory);
    return PICOSR_OK;
}

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    enum { MODULUS = 65521, RUN = 4096 }; /* A run's sums cannot overflow. */
    uint32_t low = 1, high = 0;
    bytes += offsetof(picosr_header, size), size -= offsetof(picosr_header, size);
    for (size_t run; (run = size < RUN ? size : RUN) != 0; size -= run, bytes += run) {
        uint32_t sum = 0, weighted = 0;
        for (uint32_t i = 0; i < run; i++) {
            sum += bytes[i];
            weighted += (uint32_t)(uint16_t)(run - i) * bytes[i];
        }
        high = (high + (uint32_t)run * low + weighted) % MODULUS;
        low = (low + sum) % MODULUS;
    }
    return high << 16 | low;
}

static void put_value(picosr_number bytes, uint32_t value) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

void picosr_seal(uint8_t *packed, size_t size) {
    put_value(((picosr_header *)packed)->size, (uint32_t)size);
    put_value(((picosr_header *)packed)->checksum, checksum(packed, size));
}

/* Whether a route's planes suit the picture that it takes, and it enlarges as much as the `first` route. */
static int is_sound(picosr_route route, picosr_route first) {
    if (route.cell < 1 || route.cell > 2 || route.zoom < route.cell || route.zoom > PICOSR_MAX_SCALE)
        return 0;
    if (route.takes == PICOSR_RGGB || first.takes == PICOSR_RGGB)
        return route.takes == first.takes && route.cell == 2 && route.zoom == 2 && route.inputs == 4 &&
               route.outputs == 3;
    return route.inputs && route.inputs == picosr_channels((picosr_format)route.takes) &&
           route.outputs == route.inputs &&
           (route.takes == PICOSR_YCBCR ? route.zoom == route.cell
                                        : route.zoom * first.cell == first.zoom * route.cell);
}

static picosr_status check_parts(const picosr_model *model) {
    const picosr_header *header = picosr_header_of(model);
    const size_t size = picosr_value(header->adapter);
    const int routes = picosr_route_count(model);
    /* The parts come in order and may not overlap, or blending one could spoil another. */
    size_t used = sizeof *header + routes * (picosr_is_version_1(model) ? 4 : sizeof(picosr_route)) +
                  header->stages * sizeof(picosr_record);
    if (size > picosr_value(header->size) || used > size || !routes ||
        header->adapted > PICOSR_ONLY_DENOISING)
        return PICOSR_DAMAGED_MODEL;
    for (int route = 0; route < routes; route++) {
        used += picosr_route_at(model, route).nodes * sizeof(picosr_node);
        if (used > size || !is_sound(picosr_route_at(model, route), picosr_route_at(model, 0)))
            return PICOSR_DAMAGED_MODEL;
    }
    for (int index = 0; index < header->stages; index++) {
        const picosr_record *record = picosr_records(model) + index;
        const uint32_t offset = picosr_value(record->offset);
        picosr_stage stage;
        if (!find_kind(record->kind))
            return PICOSR_NEWER_MODEL;
        if (offset < used || offset > size || picosr_value(record->size) > size - offset ||
            !declare(model, index, 1, NULL, &stage))
            return PICOSR_DAMAGED_MODEL;
        used = offset + picosr_value(record->size);
    }
    for (int route = 0; route < routes; route++) {
        picosr_plan plan;
        if (picosr_route_at(model, route).nodes && !picosr_make_plan(model, route, 1, &plan, NULL))
            return PICOSR_DAMAGED_MODEL;
    }
#if PICOSR_ADAPTS
    picosr_adapter adapter;
    if (size < picosr_value(header->size) && !picosr_find_adapter(model, &adapter))
        return PICOSR_DAMAGED_MODEL;
#endif
    return PICOSR_OK;
}

/* Exported C skips the checksum: its model is a constant of the program, and is opened for every picture. */
static int is_intact(const picosr_header *header, size_t size) {
#ifndef PICOSR_EXPORTED
    if (picosr_value(header->checksum) != checksum((const uint8_t *)header, size))
        return 0;
#endif
    return picosr_value(header->size) == size;
}

picosr_status picosr_open(picosr_model *model, const void *packed, size_t size) {
    const picosr_header *header = packed;
    if (!packed || size < sizeof header->magic)
        return PICOSR_NOT_A_MODEL;
    for (size_t i = 0; i < sizeof header->magic; i++)
        if (header->magic[i] != (uint8_t)"picosr\r\n"[i])
            return PICOSR_NOT_A_MODEL;
    if (size < sizeof *header)
        return PICOSR_DAMAGED_MODEL;
    if (picosr_value(header->version) > PICOSR_VERSION)
        return PICOSR_NEWER_MODEL;
    if (!picosr_value(header->version) || !is_intact(header, size))
        return PICOSR_DAMAGED_MODEL;

    picosr_model opened = {0, 0, picosr_best_level(), packed, NULL, packed};
    const picosr_status status = check_parts(&opened);
    if (status != PICOSR_OK)
        return status;
    opened.scale = picosr_result_side(&opened, 1);
    opened.demosaics = picosr_route_at(&opened, 0).takes == PICOSR_RGGB;
    *model = opened;
    return PICOSR_OK;
}

int picosr_result_side(const picosr_model *model, int side) {
    const picosr_route route = picosr_route_at(model, 0);
    return (picosr_clamp(side, 0, PICOSR_MAX_SIDE) * route.zoom + route.cell - 1) / route.cell;
}

const char *picosr_message(picosr_status status) {
    static const char *const messages[] = {
        "no error",
        "not a packed picosr model",
        "the packed model is from a newer picosr",
        "the packed model is damaged or cut short",
        "a picture's size or format does not suit the model",
        "the buffer is too small",
        "that instruction set does not run here",
        "the model does not adapt to its source",
    };
    return (size_t)status < sizeof messages / sizeof *messages ? messages[status] : "unknown status";
}
