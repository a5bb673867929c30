#ifndef MODEL_H
#define MODEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MODEL_SCALE $scale
#define MODEL_MAX_WIDTH 65536
#define MODEL_MAX_HEIGHT 16777216

/* An input row's result can be pulled once this many more rows are in, or the last one is. With
 * alpha, the delay is twice this and 9 more. */
#define MODEL_DELAY $delay

/* Formats. $about_formats */
#define $formats

/* An upscaler takes the formats with alpha only if this is defined as 1 when its source is compiled. */
#ifndef MODEL_ALPHA
#define MODEL_ALPHA 0
#endif

/* Vector kernels need more memory. This goes by the architecture, so files built with other flags agree. */
#if defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86) || \
    defined(__aarch64__) || defined(__wasm__)
#define PICOSR_MAY_HAVE_VECTORS 1
#else
#define PICOSR_MAY_HAVE_VECTORS 0
#endif

/* The bytes of buffer for input rows of up to `width` pixels. A constant expression, if its arguments are. */
#define MODEL_BUFFER_SIZE(width, format) ($bytes)

/* With this many bytes, 4-D tables run several times faster on vector instructions. Others need no more. */
#define MODEL_FAST_BUFFER_SIZE(width, format) ($fast_bytes)

typedef struct model_stream model_stream;

/* Begins an image. The stream lives in `buffer`, which may have any alignment and contents, and needs no
 * ending. Returns NULL if the buffer is too small, or the width, height or format is out of range. */
model_stream *model_start(void *buffer, size_t size, int width, int height, int format);

/* Copies in the next row, from the top down, and returns 1. Call model_pull until it returns NULL before
 * pushing another. A row that comes too early, or after the last, is not taken, and the result is 0. */
int model_push(model_stream *stream, const uint8_t *row);

/* The next output row, of width * MODEL_SCALE pixels, which is valid until the next call on this stream.
 * Returns NULL when it needs another input row, and after all height * MODEL_SCALE rows. */
const uint8_t *model_pull(model_stream *stream);

$adapting
#ifdef __cplusplus
}
#endif
#endif
