/* Table networks: layers of 16-entry tables, streamed row by row. Plain C99; nothing here allocates. */
#ifndef PICOSR_NET_H
#define PICOSR_NET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PICOSR_NET_LEVELS = 16,
    PICOSR_NET_MAX_PLANES = 4,
    PICOSR_NET_MAX_CHANNELS = 64, /* and a multiple of 8 */
    PICOSR_NET_MAX_LAYERS = 64,
    PICOSR_NET_MAX_OUTPUTS = 16,
    PICOSR_NET_MAX_WEIGHT = 64, /* of head, tail and skip: two weighted pixels then fit int16 */
    PICOSR_NET_TAPS = 25,       /* a 5x5 window, row by row */
    PICOSR_NET_BLOCK = 64       /* the length of every row that a kernel gets is a multiple of this */
};

/* Turns 8-bit planes into `outputs` planes of detail, in 32nds of a grey level.
 *
 * The layers work at one contrast, which is what lets 16 levels suffice: the head is scaled by `gains`, and
 * the tail scaled back by `losses`, both looked up by the range of the pixel's 3x3 window. */
typedef struct {
    int planes, channels, layers, outputs;
    const int8_t *head;   /* [channels][planes][3][3], in 32nds */
    const int8_t *shifts; /* [layers][channels][2]: the row and column, -1 to 1, that a channel comes from */
    const int8_t *tables; /* [layers][channels in][channels out][levels], in halves */
    const int8_t *tail;   /* [outputs][channels], in 256ths */
    const int8_t *skip;   /* [outputs][planes][5][5], in 128ths */
    const uint8_t *gains, *losses; /* [levels], in 32nds, below 128 */
} picosr_net;

/* A state's level: steps of 8, with zero in the middle of level 8. */
static inline int picosr_net_level(int state) {
    return state < -60 ? 0 : state >= 52 ? 15 : (state + 68) >> 3;
}

/* The level of a window's range: steps of 8 up to 88, then of 32. */
static inline int picosr_net_contrast(int range) { return range < 88 ? range >> 3 : (range >> 5) + 8; }

/* Where tap `i` of the head's 3x3 windows lies among the 5x5 windows. */
static inline int picosr_net_head_tap(int i) { return i / 9 * PICOSR_NET_TAPS + i % 9 / 3 * 5 + i % 3 + 6; }

/* The work on `n` pixels of one row. `taps[plane][25]` point at the first pixel's window, and
 * `state[channels]` at its state. Sums of weighted values wrap at 16 bits; states saturate at 8. */
typedef struct {
    void (*head)(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n);
    void (*layer)(const int8_t *tables, int channels, int8_t *const *state, int n);
    /* `detail` is [outputs][n]. */
    void (*tail)(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int16_t *detail,
                 int n);
    /* Splits `n` RGB pixels, any number of them, into `planes`: luma, red, green and blue. */
    void (*split)(const uint8_t *rgb, uint8_t *const *planes, int n);
    /* Writes `scale` rows of `width` * `scale` interleaved pixels, `stride` bytes apart: the cubic
     * enlargement of `rows[colours][5]` plus `detail`. `scratch` has room for colours * (n + BLOCK) values.
     */
    void (*enlarge)(const uint8_t *const *rows, int colours, int scale, const int16_t *detail, int n,
                    int16_t *scratch, uint8_t *out, ptrdiff_t stride, int width);
    /* Splits `n` pairs of samples, any number of them. */
    void (*unzip)(const uint8_t *pairs, uint8_t *first, uint8_t *second, int n);
    /* Writes two rows of `width` * 2 RGB pixels, `stride` bytes apart, from `rows[4][3]` of RGGB cells. A
     * missing sample is the mean of its nearest ones, plus half of what the pixel's own sample exceeds its
     * four neighbours two pixels away by, plus `detail`: by site of the cell, then by colour. */
    void (*colour)(const uint8_t *const *rows, const int16_t *detail, int n, uint8_t *out, ptrdiff_t stride,
                   int width);
} picosr_net_kernels;

extern const picosr_net_kernels picosr_net_scalar, picosr_net_avx2, picosr_net_avx512, picosr_net_neon;

/* Luma weighs red, green and blue by these 128ths. */
enum { PICOSR_NET_RED = 38, PICOSR_NET_GREEN = 75, PICOSR_NET_BLUE = 15 };

/* Cubic interpolation in 64ths, by scale less 2 and by phase: four taps from picosr_net_first_tap on. */
extern const int8_t picosr_net_cubic[3][4][4];
static inline int picosr_net_first_tap(int scale, int phase) { return 2 * phase + 1 < scale ? -2 : -1; }

/* Among `rows[4][3]` of cells, the samples at row `y` and column `x`, -2 to 3, from each cell's corner. */
static inline const uint8_t *picosr_net_site(const uint8_t *const *rows, int y, int x) {
    return rows[3 * ((y + 2) % 2 * 2 + (x + 2) % 2) + (y + 2) / 2] + (x + 2) / 2 - 1;
}

/* Rows go in one at a time, and each one's detail comes out picosr_net_border rows later. The caller repeats
 * the image's first and last rows; the stream repeats its first and last columns. */
typedef struct {
    const picosr_net *net;
    const picosr_net_kernels *kernels;
    int width, length;  /* pixels in a row, and that rounded up to blocks */
    int planes;         /* the network's, then any that the caller wants delayed with them */
    int border, margin; /* how far the network sees up and down, and left and right */
    int stride;         /* bytes in a row of either ring */
    int pixel_rows, state_rows, pushed;
    int16_t *detail;  /* [outputs][length] */
    int16_t *scratch; /* for picosr_net_kernels.enlarge */
    uint8_t *pixels;  /* a ring of [planes][stride] */
    int8_t *states;   /* a ring of [channels][stride], which every layer updates in place */
} picosr_net_stream;

int picosr_net_border(const picosr_net *net);

/* Sets a stream up and returns the bytes of buffer that it needs. With a null `buffer`, only measures.
 * `carried` is the number of planes beyond the network's, at most 3. The buffer must start zeroed. */
size_t picosr_net_start(picosr_net_stream *stream, const picosr_net *net, const picosr_net_kernels *kernels,
                        int width, int carried, int16_t *buffer);

/* Where the next row of a plane must be written before picosr_net_push. */
uint8_t *picosr_net_input(const picosr_net_stream *stream, int plane);

/* Takes the row in. Returns 1 when `detail` holds a row, as it does from push 2 * border + 1 on. */
int picosr_net_push(picosr_net_stream *stream);

/* The input row `dy` below the one that `detail` belongs to, for `dy` of -2 to 2. */
const uint8_t *picosr_net_row(const picosr_net_stream *stream, int plane, int dy);

/* Pushes a row of grey pixels, or of RGB if the stream carries 3 planes, through a network of one plane and
 * scale * scale outputs. When it returns 1, it has written `scale` rows to `out`, `stride` bytes apart. */
int picosr_net_upscale(picosr_net_stream *stream, int scale, const uint8_t *in, uint8_t *out,
                       ptrdiff_t stride);

/* Pushes a row of RGGB cells, as two rows of the mosaic, through a network of 4 planes and 8 outputs. The
 * stream's width counts cells. When it returns 1, it has written two rows of RGB, `stride` bytes apart. */
int picosr_net_demosaic(picosr_net_stream *stream, const uint8_t *upper, const uint8_t *lower, uint8_t *out,
                        ptrdiff_t stride);

#ifdef __cplusplus
}
#endif
#endif
