/* Finds and checks an adapter's parts, and runs its dense layers. */
#include "adapt/adapter.h"
#include "adapt/denoise.h"

#include <string.h>

/* A reader that runs short, or meets a value out of range, is left with a null `at`. */
typedef struct {
    const uint8_t *at;
    size_t left;
} adapter_reader;

static const uint8_t *take_bytes(adapter_reader *reader, size_t size) {
    const uint8_t *taken = size <= reader->left ? reader->at : NULL;
    reader->at = taken ? taken + size : NULL;
    reader->left -= taken ? size : 0;
    return taken;
}

static int take_byte(adapter_reader *reader, int low, int high) {
    const uint8_t *byte = take_bytes(reader, 1);
    if (byte && *byte >= low && *byte <= high)
        return *byte;
    reader->at = NULL;
    return low;
}

static picosr_dense take_dense(adapter_reader *reader, int inputs, int least, int most) {
    picosr_dense layer = {inputs, take_byte(reader, least, most), NULL};
    layer.weights =
        take_bytes(reader, inputs <= PICOSR_MAX_UNITS ? 2 * (size_t)layer.outputs * (inputs + 1) : SIZE_MAX);
    return layer;
}

static int trait_count(const picosr_model *model) { return picosr_is_version_1(model) ? 8 : PICOSR_TRAITS; }

static int take_stage(adapter_reader *reader, const picosr_model *model) {
    return take_byte(reader, 0, picosr_header_of(model)->stages - 1);
}

static void take_blend(adapter_reader *reader, const picosr_model *model, int index, picosr_blend *blend) {
    if (!reader->at)
        return;
    const picosr_record *record = picosr_records(model) + index;
    const uint32_t size = picosr_value(record->size);
    const int traits = trait_count(model);
    blend->offset = picosr_value(record->offset);
    blend->is_share = record->kind == PICOSR_KIND_colour && size == 2;
    if (blend->is_share) {
        blend->amounts = take_dense(reader, traits, 2, 2);
    } else if (record->kind == PICOSR_KIND_net &&
               picosr_net_open(&blend->net, record->sizes, (const int8_t *)model->packed + blend->offset,
                               size)) {
        blend->on_sites = record->sizes[6] != 0;
        blend->easing = take_dense(reader, traits, 1, 1);
        blend->hidden = take_dense(reader, traits, 1, PICOSR_MAX_UNITS);
        blend->amounts = take_dense(reader, blend->hidden.outputs, 1, PICOSR_MAX_DIRECTIONS);
        blend->directions = (const int8_t *)take_bytes(
            reader, blend->amounts.outputs * (size_t)(blend->net.shifts - blend->net.tables));
    } else {
        reader->at = NULL;
    }
}

/* Takes the numbers of `count` stages of one kind. Networks must also have the same sizes. */
static const uint8_t *take_stages(adapter_reader *reader, const picosr_model *model, int count, int kind) {
    const uint8_t *numbers = reader->at;
    for (int i = 0; i < count; i++) {
        const picosr_record *records = picosr_records(model), *record = records + take_stage(reader, model);
        if (reader->at && (record->kind != kind ||
                           (kind == PICOSR_KIND_net && memcmp(record->sizes, records[*numbers].sizes, 5))))
            reader->at = NULL;
    }
    return numbers;
}

static void take_denoiser(adapter_reader *reader, const picosr_model *model, picosr_denoiser *denoiser) {
    denoiser->least = take_byte(reader, 0, 255);
    denoiser->sizes = take_byte(reader, 1, PICOSR_MAX_HALVINGS + 1);
    denoiser->networks = take_stages(reader, model, denoiser->sizes, PICOSR_KIND_net);
    denoiser->mixes = take_byte(reader, 0, 255);
    denoiser->unclipping = take_stages(reader, model, denoiser->mixes, PICOSR_KIND_mix);
    if (reader->at)
        take_blend(reader, model, *denoiser->networks, &denoiser->blend);
}

int picosr_find_adapter(const picosr_model *model, picosr_adapter *adapter) {
    const picosr_header *header = picosr_header_of(model);
    adapter_reader reader = {model->packed + picosr_value(header->adapter),
                             picosr_value(header->size) - picosr_value(header->adapter)};
    const uint8_t *sizes = take_bytes(&reader, 9),
                  *data = sizes ? take_bytes(&reader, picosr_value(sizes + 5)) : NULL;
    if (!data || model->demosaics ||
        !picosr_net_open(&adapter->net, sizes, (const int8_t *)data, picosr_value(sizes + 5)) ||
        adapter->net.planes != 1)
        return 0;
    const int is_first = picosr_is_version_1(model), outputs = adapter->net.outputs;
    const picosr_dense none = {0, 0, NULL};
    adapter->tile = take_dense(&reader, outputs + (is_first ? 0 : PICOSR_MEASURES), 2,
                               (PICOSR_MAX_UNITS - outputs) / 2 + 1);
    /* `hidden` reads the tiles' units pooled in two ways, and then the means of as many of their inputs as
     * fit. */
    const int pooled = 2 * (adapter->tile.outputs - 1) + adapter->tile.inputs;
    adapter->hidden = take_dense(&reader, picosr_clamp(pooled, 1, PICOSR_MAX_UNITS), 1, PICOSR_MAX_UNITS);
    const int units = adapter->hidden.outputs;
    adapter->deeper = is_first ? none : take_dense(&reader, units, units, units);
    for (int source = 0; source < PICOSR_SOURCES; source++)
        adapter->sources[source] = take_dense(&reader, units, trait_count(model), trait_count(model));
    adapter->floors = take_bytes(&reader, 101);
    adapter->count = take_byte(&reader, 0, PICOSR_MAX_BLENDS);
    for (int i = 0; i < adapter->count; i++)
        take_blend(&reader, model, take_stage(&reader, model), adapter->blends + i);
    adapter->denoiser.sizes = 0;
    if (reader.at && reader.left)
        take_denoiser(&reader, model, &adapter->denoiser);
    return reader.at && !reader.left;
}

int picosr_redraws(const picosr_model *model) {
    for (int i = 0; i < picosr_header_of(model)->stages; i++)
        if (picosr_records(model)[i].kind == PICOSR_KIND_guide)
            return 1;
    return 0;
}

/* A redrawing model has a network of its own for colour noise, so only noise in luma counts there. */
int picosr_denoises(const picosr_model *model, const picosr_adapter *adapter, picosr_traits traits) {
    const int noisiness = picosr_redraws(model) ? picosr_max(traits.of[PICOSR_NOISE], traits.of[PICOSR_GRAIN])
                                                : picosr_noisiness(traits);
    return adapter->denoiser.sizes && noisiness >= adapter->denoiser.least;
}

void picosr_run_dense(picosr_dense layer, const int32_t *in, int least, int32_t *out) {
    for (int o = 0; o < layer.outputs; o++) {
        const uint8_t *row = layer.weights + 2 * o * (layer.inputs + 1);
        int32_t sum = 512;
        for (int i = 0; i < layer.inputs; i++)
            sum += (int16_t)in[i] * picosr_dense_weight(row + 2 * i);
        out[o] = picosr_clamp(picosr_floor_shift(sum, 10) + picosr_dense_weight(row + 2 * layer.inputs),
                              least, PICOSR_MAX_VALUE);
    }
}
