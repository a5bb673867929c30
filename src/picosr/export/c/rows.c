/* Rows in and rows out, around a model's engine.
 *
 * The engine works in steps of STEP x STEP input pixels: single pixels, or a mosaic's RGGB cells. It defines:
 *
 *   engine        its state.
 *   start_engine  returns the bytes that it needs for `height` rows of `span` steps, and sets itself up in
 *                 `memory`, which is zeroed and aligned, unless that is null.
 *   step_engine   is called for each y from -LAG to height + LAG - 1, with the nearest row of steps in the
 *                 image. From y = LAG on, it writes the STEP * SCALE output rows of row y - LAG. */
#include <limits.h>
#include <string.h>

enum { OUTPUT_ROWS = STEP * SCALE, ALIGNMENT = 16 };

struct model_stream {
    engine state;
    uint8_t *in, *out;
    int width, height, channels;
    int top, left; /* where the image begins among the steps, in pixels */
    int span, y;
    int pushed, made, pulled; /* rows */
};

typedef char needs_an_int_of_32_bits[INT_MAX >= 0x7fffffff ? 1 : -1];
typedef char needs_room_for_the_stream[sizeof(model_stream) + ALIGNMENT <= STREAM_BYTES ? 1 : -1];

/* A mosaic's format holds its one channel, then its red sample's column and row. */
static int is_format(int format) {
    return STEP == 1 ? format == 1 || format == 3 : format >= 0 && format < 16 && format % 4 == 1;
}

static size_t input_stride(const model_stream *s) { return (size_t)s->span * STEP * s->channels; }

static size_t output_pixel(const model_stream *s) { return STEP == 1 ? (size_t)s->channels : 3; }

static size_t output_stride(const model_stream *s) { return s->span * OUTPUT_ROWS * output_pixel(s); }

model_stream *model_start(void *buffer, size_t size, int width, int height, int format) {
    if (!buffer || !is_format(format) || width < STEP || width > MODEL_MAX_WIDTH || height < STEP ||
        height > MODEL_MAX_HEIGHT || size < STREAM_BYTES)
        return NULL;
    model_stream *s = (void *)((uint8_t *)buffer + (ALIGNMENT - (uintptr_t)buffer % ALIGNMENT) % ALIGNMENT);
    memset(s, 0, sizeof *s);
    s->width = width;
    s->height = height;
    s->channels = format % 4;
    s->top = format / 8;
    s->left = format / 4 % 2 + MARGIN * STEP;
    s->span = (s->left + width + STEP - 1) / STEP + MARGIN;
    s->y = -LAG;
    s->made = -s->top;

    const int steps = (s->top + height + STEP - 1) / STEP;
    const size_t memory = start_engine(&s->state, s->span, steps, s->channels, NULL);
    if (size - STREAM_BYTES < memory + STEP * input_stride(s) + OUTPUT_ROWS * output_stride(s))
        return NULL;
    memset(s + 1, 0, memory);
    start_engine(&s->state, s->span, steps, s->channels, s + 1);
    s->in = (uint8_t *)(s + 1) + memory;
    s->out = s->in + STEP * input_stride(s);
    return s;
}

/* Whether the next step needs a row that is not in yet. */
static int is_waiting(const model_stream *s) {
    return s->pushed < s->height && (s->pushed < STEP || s->top + s->pushed < STEP * (s->y + 1));
}

/* `in` keeps the last STEP rows, so past any edge the nearest sample of the same colour repeats. */
int model_push(model_stream *s, const uint8_t *row) {
    if (!is_waiting(s) || s->pulled < s->made)
        return 0;
    const int period = STEP * s->channels, first = s->left * s->channels, length = s->width * s->channels;
    uint8_t *in = s->in + (s->top + s->pushed++) % STEP * input_stride(s);
    memcpy(in + first, row, (size_t)length);
    for (int i = first - 1; i >= 0; i--)
        in[i] = in[i + period];
    for (int i = first + length; i < (int)input_stride(s); i++)
        in[i] = in[i - period];
    return 1;
}

const uint8_t *model_pull(model_stream *s) {
    if (s->pulled == s->height * SCALE)
        return NULL;
    while (s->pulled >= s->made) {
        if (is_waiting(s))
            return NULL;
        step_engine(&s->state, s->y, s->in, s->out);
        if (s->y++ >= LAG)
            s->made += OUTPUT_ROWS;
    }
    const int row = (s->top + s->pulled++) % OUTPUT_ROWS;
    return s->out + row * output_stride(s) + s->left * SCALE * output_pixel(s);
}
