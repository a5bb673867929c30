/* A table network: layers of 16-entry tables that turn 8-bit planes into rows of detail.
 *
 * The stage's sizes are the first four fields of picosr_net, and then whether the network has exits. The
 * stage's data is the other fields, one after another. */
#ifndef PICOSR_NET_H
#define PICOSR_NET_H

#include "engine/stage.h"
#include "simd/inline.h"

enum {
    PICOSR_NET_LEVELS = 16,
    PICOSR_NET_MAX_PLANES = 4,
    PICOSR_NET_MAX_CHANNELS = 64, /* The number of channels is also a multiple of 8. */
    PICOSR_NET_MAX_LAYERS = 64,
    PICOSR_NET_MAX_OUTPUTS = 17, /* A block of 4x4 pixels, and one more. */
    PICOSR_NET_MAX_WEIGHT = 64,  /* For head, tail and skip, so that two weighted pixels fit int16. */
    PICOSR_NET_TAPS = 25         /* The pixels of a 5x5 window, row by row. */
};

/* The layers work at one contrast, which is what lets 16 levels suffice. The head is scaled by `gains`, and
 * the tail is scaled back by `losses`, their inverses. Both are looked up by the range of the pixel's 3x3
 * window. */
typedef struct {
    int planes, channels, layers, outputs;
    const int8_t *tables; /* [layers][channels in][channels out][levels], in halves */
    const int8_t *head;   /* [channels][planes][3][3], in 32nds */
    const int8_t *tail;   /* [outputs][channels], in 256ths */
    const int8_t *skip;   /* [outputs][planes][5][5], in 128ths */
    const int8_t *shifts; /* [layers][channels][2]: the row and column, -1 to 1, that a channel comes from */
    const int8_t *gains, *losses; /* [levels], in 32nds, not negative */
    /* [layers], not negative. A layer passes over a pixel whose roughness is below its exit. Where this is
     * null, every layer runs on every pixel. */
    const int8_t *exits;
    /* The vector kernels of the head and the tail keep their weights here, rearranged. The caller gives them
     * picosr_net_filters_size bytes, aligned and zeroed. */
    uint8_t *filters;
} picosr_net;

/* Finds a network's tensors in its data. Returns 0 if a size or a value is out of range. */
PICOSR_API int picosr_net_open(picosr_net *net, const uint8_t *sizes, const int8_t *data, size_t size);

/* A state's level goes in steps of 8, with zero in the middle of level 8. */
static inline int picosr_net_level(int state) {
    return state < -60 ? 0 : state >= 52 ? 15 : (state + 68) >> 3;
}

/* The level of a window's range goes in steps of 8 up to 88, and then of 32. */
static inline int picosr_net_contrast(int range) { return range < 88 ? range >> 3 : (range >> 5) + 8; }

/* A network with exits keeps the roughness as one more plane after its channels. */
static inline int picosr_net_state_planes(const picosr_net *net) {
    return net->channels + (net->exits != NULL);
}
static inline int picosr_net_exit(const picosr_net *net, int layer) {
    return net->exits ? net->exits[layer] : 0;
}

/* Rearranged filters have a header, and four bytes for each weight, with their taps rounded up to fours. */
#define PICOSR_FILTERS_SIZE(filters, taps) (PICOSR_FILTERS_HEADER + 16 * (filters) * (((taps) + 3) / 4))
#define PICOSR_ENDS_SIZE(planes, channels, outputs) \
    (PICOSR_FILTERS_SIZE(channels, 9 * planes) + PICOSR_FILTERS_SIZE(outputs, channels) + \
     PICOSR_FILTERS_SIZE(outputs, PICOSR_NET_TAPS * planes))
enum {
    PICOSR_FILTERS_HEADER = 128,
    PICOSR_MOST_FILTERS_SIZE =
        PICOSR_ENDS_SIZE(PICOSR_NET_MAX_PLANES, PICOSR_NET_MAX_CHANNELS, PICOSR_NET_MAX_OUTPUTS)
};
static inline int picosr_net_filters_size(const picosr_net *net) {
    return PICOSR_ENDS_SIZE(net->planes, net->channels, net->outputs);
}

/* Gives the place of the head's tap `i` among the 5x5 windows. */
static inline int picosr_net_head_tap(int i) { return i / 9 * PICOSR_NET_TAPS + i % 9 / 3 * 5 + i % 3 + 6; }

/* Each kernel works on `n` pixels of a row, and may run on to the end of a block. The tail's `n` is a whole
 * number of blocks, except on a chip. `taps[plane][25]` point at the first pixel's window, `state[channels]`
 * at its state, and `detail` is [outputs][n]. Sums of weighted values wrap at 16 bits, and states saturate
 * at 8. Unless its `least` is zero, a layer changes only the pixels where `state[channels]` is at least that.
 */
typedef void picosr_roughness_work(const uint8_t *const *taps, int8_t *roughness, int n);
typedef void picosr_head_work(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n);
typedef void picosr_layer_work(const int8_t *tables, int channels, int8_t *const *state, int least, int n);
typedef void picosr_tail_work(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state,
                              int16_t *detail, int n);
PICOSR_VBMI_VERSIONS(picosr_roughness_work, picosr_roughness);
PICOSR_VBMI_VERSIONS(picosr_head_work, picosr_head);
PICOSR_VBMI_VERSIONS(picosr_layer_work, picosr_layer);
PICOSR_VBMI_VERSIONS(picosr_tail_work, picosr_tail);

/* A chip's kernels are compiled for the sizes that the export lists in PICOSR_NETWORKS, of which the largest
 * are MOST_PLANES, MOST_CHANNELS and MOST_OUTPUTS. HAS_EXITS is whether any has exits. The chip's kernels
 * take any `n`, and may work on up to 15 pixels more. A chip's tables are [layers][channels
 * in][levels][channels out], so that one level picks one row of entries.
 */
#ifdef PICOSR_CHIP
NOINLINE picosr_layer_work picosr_layer_chip;
#endif
#ifdef PICOSR_DSP
NOINLINE picosr_roughness_work picosr_roughness_chip;
NOINLINE picosr_head_work picosr_head_chip;
NOINLINE picosr_tail_work picosr_tail_chip;
#endif

/* Writes the contrast level of a block of pixels from `at` on. The widest range in any plane decides.
 */
PICOSR_API void picosr_find_contrast(const picosr_net *net, const uint8_t *const *taps, int at,
                                     uint8_t *levels);

#endif
