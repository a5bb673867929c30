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

const picosr_node *picosr_nodes(const picosr_model *model, int route) {
    const picosr_header *header = picosr_header_of(model);
    const picosr_node *nodes = (const picosr_node *)(picosr_records(model) + header->stages);
    for (int before = 0; before < route; before++)
        nodes += header->routes[before].nodes;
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

static picosr_status check_parts(const picosr_model *model) {
    const picosr_header *header = picosr_header_of(model);
    const size_t size = picosr_value(header->adapter);
    /* The parts come in order and may not overlap, or blending one could spoil another. */
    size_t used = sizeof *header + header->stages * sizeof(picosr_record);
    for (int route = 0; route < PICOSR_ROUTES; route++)
        used += header->routes[route].nodes * sizeof(picosr_node);
    if (size > picosr_value(header->size) || used > size || header->demosaics > 1 || header->scale < 1 ||
        header->scale > (header->demosaics ? 1 : PICOSR_MAX_SCALE))
        return PICOSR_DAMAGED_MODEL;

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
    for (int route = 0; route < PICOSR_ROUTES; route++) {
        picosr_plan plan;
        if (header->routes[route].nodes && !picosr_make_plan(model, route, 1, &plan, NULL))
            return PICOSR_DAMAGED_MODEL;
    }
#if PICOSR_ADAPTS
    picosr_adapter adapter;
    if (size < picosr_value(header->size) && !picosr_find_adapter(model, &adapter))
        return PICOSR_DAMAGED_MODEL;
#endif
    return PICOSR_OK;
}

/* An exported model is a constant of the program, which would gain nothing from summing it for every picture.
 */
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
    if (picosr_value(header->version) != PICOSR_VERSION)
        return picosr_value(header->version) ? PICOSR_NEWER_MODEL : PICOSR_DAMAGED_MODEL;
    if (!is_intact(header, size))
        return PICOSR_DAMAGED_MODEL;

    const picosr_model opened = {header->scale, header->demosaics, picosr_best_level(), packed, NULL};
    const picosr_status status = check_parts(&opened);
    if (status == PICOSR_OK)
        *model = opened;
    return status;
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
