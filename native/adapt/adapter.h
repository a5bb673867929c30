/* The adapter is the last part of an adaptive packed model. It reads a picture's traits, and sets the stages'
 * weights to suit them. The stages as they are packed suit a pristine picture.
 *
 * The adapter's parts follow one another with no gaps. The estimator comes first: a network's 5 sizes, its
 * data's size in 4 bytes, and its data. Then come the dense layers `tile`, `hidden`, `deeper` and one for
 * each picosr_source, and then 101 floors, by JPEG quality.
 *
 * The blends come next, after their count in a byte. Each begins with a stage's number in a byte. A network's
 * blend then has the dense layers `easing`, `hidden` and `amounts`, and for each amount a direction: basis
 * weights that are shaped as the network's tables, head, tail and skip. The last colour step's blend has a
 * dense layer of two outputs: its share, and a number that is above zero if the colours need correcting at
 * all.
 *
 * Last may come a denoiser: the least picosr_noisiness at which it runs, and the number of its sizes, in a
 * byte each. Each size's network stage follows, from the largest, and then the count and the numbers of the
 * mix stages that undo clipping. Then come the layers and the directions of one blend, which serve every
 * size.
 *
 * Blending keeps each filter's sum at zero on each plane. If the last of a network's sizes is set, its planes
 * are the sites of a cell, and the sum is over all of them.
 *
 * A dense layer has its number of outputs in a byte. Each output then has an int16 weight, in 1024ths, for
 * each input, and a bias.
 *
 * In version 1 of the packed model, the dense layers read and give only the first 8 traits. The estimator
 * reads no measures, and has no layer `deeper`. */
#ifndef PICOSR_ADAPTER_H
#define PICOSR_ADAPTER_H

#include "adapt/sample.h"

enum {
    PICOSR_SOURCES = 5,
    PICOSR_NOTICEABLE = 12,  /* A lesser trait is neither undone nor mentioned. */
    PICOSR_MAX_UNITS = 128,  /* The most inputs or outputs of a dense layer. */
    PICOSR_MAX_VALUE = 4095, /* The largest value or weight there, so that a sum fits int32. */
    PICOSR_MAX_DIRECTIONS = 8,
    PICOSR_MAX_BLENDS = 4
};

/* A tile's measures are in `measures.h`, except the first, which says how many tiles there are. */
enum {
    PICOSR_TILE_COUNT,
    PICOSR_MEASURES = 45,
    PICOSR_TILE_INPUTS = 64, /* Room for the network's outputs, the measures and a bias. */
    PICOSR_TILE_MEMORY = 21 * 64 + PICOSR_NET_TAPS * PICOSR_PATCH_STRIDE
};

typedef struct {
    int inputs, outputs;
    const uint8_t *weights;
} picosr_dense;

typedef struct {
    uint32_t offset; /* Where the stage's data begins in the packed model. */
    int is_share;
    int on_sites; /* Whether a filter sums to zero over all the planes, and not on each. */
    picosr_net net;
    /* `easing` gives how far to lower the exits, since a source's faults lie in smooth areas too. */
    picosr_dense easing;
    picosr_dense hidden, amounts;
    const int8_t *directions;
} picosr_blend;

typedef struct {
    int least, sizes, mixes;              /* A model with no denoiser has no sizes. */
    const uint8_t *networks, *unclipping; /* The numbers of those stages. */
    picosr_blend blend;
} picosr_denoiser;

typedef struct {
    picosr_net net;
    picosr_dense tile, hidden, deeper, sources[PICOSR_SOURCES];
    const uint8_t *floors;
    int count;
    picosr_blend blends[PICOSR_MAX_BLENDS];
    picosr_denoiser denoiser;
} picosr_adapter;

/* Finds the adapter's parts. Returns 0 if the model has none, or they do not fit together. */
PICOSR_API int picosr_find_adapter(const picosr_model *model, picosr_adapter *adapter);

static inline int16_t picosr_dense_weight(const uint8_t *bytes) {
    const int16_t weight = (int16_t)(((bytes[0] | bytes[1] << 8) ^ 0x8000) - 0x8000),
                  raised = weight < -PICOSR_MAX_VALUE ? -PICOSR_MAX_VALUE : weight;
    return raised > PICOSR_MAX_VALUE ? PICOSR_MAX_VALUE : raised;
}

/* Runs a dense layer, and raises its results to at least `least`. */
PICOSR_API void picosr_run_dense(picosr_dense layer, const int32_t *in, int least, int32_t *out);

/* Gives the bytes that picosr_estimate works in. */
PICOSR_API size_t picosr_estimate_size(const picosr_adapter *adapter);

/* Tells whether this is a redrawing model. */
PICOSR_API int picosr_redraws(const picosr_model *model);

/* Tells whether the model has a denoiser, and those traits are noisy enough for it to run. */
PICOSR_API int picosr_denoises(const picosr_model *model, const picosr_adapter *adapter,
                               picosr_traits traits);

/* Gives the trait of sharpening at which the model neither undoes a picture's sharpening nor adds to it. */
PICOSR_API int picosr_kept_sharpening(const picosr_model *model);

/* Measures a tile, and leaves its luma at the start of `memory`, which is aligned and has PICOSR_TILE_MEMORY
 * bytes. Returns 0 for a tile in the margins. */
PICOSR_API int picosr_read_tile(const picosr_picture *picture, const picosr_tiles *tiles,
                                const picosr_margins *margins, int index, int level, uint8_t *memory,
                                int32_t *measures);

/* `colours` are a tile's pixels of red, green and blue, with no gaps. */
typedef void picosr_measure_work(const uint8_t *colours, uint8_t *luma, void *memory, int32_t *measures);
PICOSR_VERSIONS(picosr_measure_work, picosr_measure);

typedef void picosr_weigh_work(const int16_t *rows, int outputs, const int16_t *in, int32_t *out);
PICOSR_VERSIONS(picosr_weigh_work, picosr_weigh);

/* Adds `count` directions, `n` bytes apart and each times its amount in 512ths, to `n` weights. */
typedef void picosr_mix_work(int8_t *weights, int n, const int8_t *directions, ptrdiff_t apart,
                             const int32_t *amounts, int count, int limit);
PICOSR_VERSIONS(picosr_mix_work, picosr_mix);

/* Sums the part of a patch's detail that is above zero. */
typedef int32_t picosr_pool_work(const int16_t *detail);
PICOSR_VERSIONS(picosr_pool_work, picosr_pool);

#endif
