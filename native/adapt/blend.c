/* Makes a packed model whose weights suit a picture's traits. It costs nothing for each pixel. */
#include "adapt/adapter.h"
#include "adapt/denoise.h"
#include "adapt/loops.h"
#include "stages/mix/mix.h"

#include <string.h>

enum {
    SLIGHT = 30,     /* Less blur or sharpening than this is not worth a second network after the denoiser. */
    GREY_NOISE = 24, /* With less noise than this in the colours they are left alone, so grey stays grey. */
    FAINT_NOISE = 32 /* A smaller size with less noise than this would lose more to rounding than it gains. */
};

void picosr_mix_scalar(int8_t *weights, int n, const int8_t *directions, ptrdiff_t apart,
                       const int32_t *amounts, int count, int limit) {
    mix_weights(weights, n, directions, apart, amounts, count, limit);
}

int32_t picosr_pool_scalar(const int16_t *detail) { return pool_detail(detail); }

/* Rounding may leave a filter with a sum, which would give flat areas detail. The sum is taken off the centre
 * tap of the first of its `planes`, and any part that would put that out of range off the others in order. */
static void level_filters(int8_t *filter, const int8_t *end, int window, int planes) {
    const int taps = planes * window;
    for (; filter < end; filter += taps) {
        int excess = 0;
        for (int i = 0; i < taps; i++)
            excess += filter[i];
        for (int i = -1; excess && i < taps; i++) {
            int8_t *tap = filter + (i < 0 ? window / 2 : i);
            const int levelled = picosr_clamp(*tap - excess, -PICOSR_NET_MAX_WEIGHT, PICOSR_NET_MAX_WEIGHT);
            excess += levelled - *tap;
            *tap = (int8_t)levelled;
        }
    }
}

static void widen_traits(const picosr_traits *traits, int32_t *values) {
    for (int i = 0; i < PICOSR_TRAITS; i++)
        values[i] = traits->of[i];
}

static void blend_net(const picosr_blend *blend, int level, const picosr_traits *given, int strength,
                      int8_t *data) {
    const picosr_net *net = &blend->net;
    const int tables = (int)(net->head - net->tables), all = (int)(net->shifts - net->tables),
              count = blend->amounts.outputs;
    int32_t hidden[PICOSR_MAX_UNITS], amounts[PICOSR_MAX_DIRECTIONS], easing;
    int32_t traits[PICOSR_TRAITS];
    (void)level;
    widen_traits(given, traits);
    picosr_run_dense(blend->easing, traits, 0, &easing);
    for (int layer = 0; net->exits && layer < net->layers; layer++)
        data[net->exits - net->tables + layer] =
            (int8_t)picosr_max(0, net->exits[layer] - ((easing * strength + 128) >> 8));
    picosr_run_dense(blend->hidden, traits, 0, hidden);
    picosr_run_dense(blend->amounts, hidden, -1023, amounts);
    for (int k = 0; k < count; k++)
        amounts[k] = picosr_floor_shift(picosr_clamp(amounts[k], -1023, 1023) * strength + 128, 8);
    PICOSR_CHOOSE(picosr_mix, level)(data, tables, blend->directions, all, amounts, count, 127);
    PICOSR_CHOOSE(picosr_mix, level)(data + tables, all - tables, blend->directions + tables, all, amounts,
                                     count, PICOSR_NET_MAX_WEIGHT);
    const int planes = blend->on_sites ? net->planes : 1;
    level_filters(data + tables, data + (net->tail - net->tables), 9, planes);
    level_filters(data + (net->skip - net->tables), data + all, PICOSR_NET_TAPS, planes);
}

/* Makes the outputs from `first` on give no detail. */
static void silence_from(const picosr_net *net, int first, int8_t *data) {
    const size_t count = (size_t)(net->outputs - first), filters = (size_t)net->planes * PICOSR_NET_TAPS;
    memset(data + (net->tail - net->tables) + first * net->channels, 0, count * (size_t)net->channels);
    memset(data + (net->skip - net->tables) + (size_t)first * filters, 0, count * filters);
}

/* Blends each size of the denoiser in `packed`, which is a copy of the model. */
static void blend_denoiser(const picosr_model *model, const picosr_denoiser *denoiser, picosr_traits noise,
                           uint8_t *packed) {
    const picosr_record *records = picosr_records(model);
    const picosr_net *net = &denoiser->blend.net;
    const int is_grey = picosr_max(noise.of[PICOSR_COLOUR_NOISE], noise.of[PICOSR_COLOUR_GRAIN]) < GREY_NOISE;
    ((picosr_header *)packed)->padding = PICOSR_MIRRORED;
    for (int i = 0; i < denoiser->mixes; i++)
        ((picosr_mixing *)(packed + picosr_value(records[denoiser->unclipping[i]].offset)))->clipped =
            (uint8_t)picosr_clamp(picosr_clipped_sigma(noise), 0, PICOSR_MOST_CLIPPED);
    for (int size = 0; size < denoiser->sizes; size++, noise = picosr_halve_noise(noise)) {
        int8_t *data = (int8_t *)packed + picosr_value(records[denoiser->networks[size]].offset);
        const picosr_denoising set = picosr_denoising_for(noise, denoiser->sizes - 1 - size);
        blend_net(&denoiser->blend, model->level, &set.conditions, 256, data);
        silence_from(net,
                     size && picosr_noisiness(noise) < FAINT_NOISE ? 0
                     : is_grey                                     ? 1
                                                                   : net->outputs,
                     data);
        memset(data + (net->gains - net->tables), set.gain, PICOSR_NET_LEVELS);
        memset(data + (net->losses - net->tables), set.loss, PICOSR_NET_LEVELS);
    }
}

size_t picosr_adapt_size(const picosr_model *model) {
    picosr_adapter adapter;
    if (!picosr_find_adapter(model, &adapter))
        return 0;
    return PICOSR_BLOCK + picosr_value(picosr_header_of(model)->adapter) + picosr_estimate_size(&adapter);
}

picosr_status picosr_adapt(const picosr_model *model, const picosr_traits *traits, int strength,
                           picosr_model *adapted, void *memory, size_t size) {
    picosr_adapter adapter;
    const uint32_t length = picosr_value(picosr_header_of(model)->adapter);
    const picosr_model given = *model; /* `adapted` may be `model`. */
    if (!picosr_find_adapter(model, &adapter))
        return PICOSR_NOT_ADAPTIVE;
    if (!memory || size < PICOSR_BLOCK + (size_t)length)
        return PICOSR_SHORT_BUFFER;
    if (strength <= 0) {
        *adapted = *model;
        return PICOSR_OK;
    }

    uint8_t *packed = memcpy(picosr_aligned(memory), model->packed, length);
    strength = picosr_clamp(strength, 0, 256);
    const picosr_traits noise = picosr_weaken_noise(*traits, strength);
    const int denoises = picosr_denoises(model, &adapter, noise);
    const picosr_traits left = denoises ? picosr_after_denoising(*traits) : *traits;
    int32_t values[PICOSR_TRAITS], colour[2] = {0, 1};
    widen_traits(&left, values);
    if (denoises)
        blend_denoiser(model, &adapter.denoiser, noise, packed);
    for (const picosr_blend *blend = adapter.blends; blend < adapter.blends + adapter.count; blend++) {
        if (blend->is_share) {
            picosr_run_dense(blend->amounts, values, 0, colour);
            packed[blend->offset] = (uint8_t)picosr_clamp(colour[0], 0, 256);
            packed[blend->offset + 1] = colour[0] >= 256;
        } else {
            blend_net(blend, given.level, &left, strength, (int8_t *)packed + blend->offset);
        }
    }
    const int is_in_focus = left.of[PICOSR_BLUR] < SLIGHT && left.of[PICOSR_SHARPENING] < SLIGHT;
    ((picosr_header *)packed)->adapted = denoises ? (is_in_focus ? PICOSR_ONLY_DENOISING : PICOSR_DENOISING)
                                         : colour[1] ? PICOSR_ALL_ADAPTED
                                                     : PICOSR_LUMA_ADAPTED;
    picosr_seal(packed, length);
    const picosr_status status = picosr_open(adapted, packed, length);
    adapted->level = given.level, adapted->unadapted = given.packed;
    return status;
}
