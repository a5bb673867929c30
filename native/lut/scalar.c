/* The portable kernel, which defines the bytes that every other one must give. */
#include "lut.h"

#include <string.h>

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

int picosr_lut_reach(const picosr_lut_stage *stage) {
    int reach = 0;
    for (int i = 0; i < stage->count * 8; i++) {
        const int distance = stage->patterns[i] < 0 ? -stage->patterns[i] : stage->patterns[i];
        if (distance > reach)
            reach = distance;
    }
    return reach;
}

static void order(int32_t *high, int32_t *low) {
    const int32_t a = *high, b = *low;
    *high = a > b ? a : b;
    *low = a > b ? b : a;
}

void picosr_lut_look_up(const int8_t *table, int interval, int values, const uint8_t pixels[4],
                        int32_t *result) {
    /* A key is a pixel's fraction above the stride of its axis, so that one sort orders both. */
    int32_t keys[5] = {0}, row = 0, stride = 1;
    for (int axis = 3; axis >= 0; axis--) {
        row += (pixels[axis] >> interval) * stride;
        keys[axis] = (int32_t)(pixels[axis] & ((1 << interval) - 1)) << 16 | stride;
        stride *= picosr_lut_levels(interval);
    }
    order(&keys[0], &keys[1]);
    order(&keys[2], &keys[3]);
    order(&keys[0], &keys[2]);
    order(&keys[1], &keys[3]);
    order(&keys[1], &keys[2]);

    /* Walk from the cell's base corner to the opposite one, along the largest fraction first. */
    int32_t previous = 1 << interval;
    memset(result, 0, (size_t)values * sizeof *result);
    for (int corner = 0; corner < 5; corner++) {
        const int32_t fraction = keys[corner] >> 16;
        for (int i = 0; i < values; i++)
            result[i] += (previous - fraction) * table[row * values + i];
        previous = fraction;
        row += keys[corner] & 0xffff;
    }
}

uint8_t picosr_lut_round(int32_t sum, int32_t divisor) {
    if (sum <= 0)
        return 0;
    const int32_t quotient = sum / divisor, twice_rest = 2 * (sum % divisor);
    const int32_t rounded = quotient + (twice_rest + (quotient & 1) > divisor);
    return (uint8_t)(rounded > 255 ? 255 : rounded);
}

void picosr_lut_row(const picosr_lut_stage *stage, const uint8_t *const *rows, int width, uint8_t *out,
                    ptrdiff_t stride) {
    enum { MAX_VALUES = PICOSR_LUT_MAX_SCALE * PICOSR_LUT_MAX_SCALE };
    const int scale = stage->scale, values = scale * scale;
    const int32_t divisor = picosr_lut_divisor(stage), size = picosr_lut_rows(stage->interval) * values;
    uint8_t turned[4][MAX_VALUES];
    for (int turns = 0; turns < 4; turns++)
        for (int i = 0; i < values; i++)
            turned[turns][i] = (uint8_t)picosr_lut_turn_block(turns, scale, i);

    for (int x = 0; x < width; x++) {
        int32_t sums[MAX_VALUES] = {0}, result[MAX_VALUES];
        for (int p = 0; p < stage->count; p++) {
            /* Turning the pattern and its block is the same as turning the plane and turning it back. */
            for (int turns = 0; turns < 4; turns++) {
                uint8_t pixels[4];
                for (int k = 0; k < 4; k++) {
                    int dy = stage->patterns[p * 8 + k * 2], dx = stage->patterns[p * 8 + k * 2 + 1];
                    picosr_lut_turn(turns, &dy, &dx);
                    pixels[k] = rows[dy][x + dx];
                }
                picosr_lut_look_up(stage->tables + p * size, stage->interval, values, pixels, result);
                for (int i = 0; i < values; i++)
                    sums[turned[turns][i]] += result[i];
            }
        }
        for (int i = 0; i < scale; i++)
            for (int j = 0; j < scale; j++)
                out[i * stride + (ptrdiff_t)x * scale + j] =
                    picosr_lut_round(sums[i * scale + j] + picosr_lut_bias(stage) * divisor, divisor);
    }
}

/* The last 2 * reach + 1 rows of a stage's input, each with `reach` repeats of its edge pixels. */
typedef struct {
    uint8_t *memory;
    int reach, width;
} ring;

static size_t ring_size(ring r) { return (size_t)(2 * r.reach + 1) * (size_t)(r.width + 2 * r.reach); }

static uint8_t *ring_row(ring r, int y) {
    return r.memory + (size_t)(y % (2 * r.reach + 1)) * (size_t)(r.width + 2 * r.reach) + r.reach;
}

static void repeat_edges(ring r, int y) {
    uint8_t *row = ring_row(r, y);
    memset(row - r.reach, row[0], (size_t)r.reach);
    memset(row + r.width, row[r.width - 1], (size_t)r.reach);
}

int picosr_lut_border(const picosr_lut_stage *stages, int count) {
    int border = 0;
    for (int s = 0; s < count; s++)
        border += picosr_lut_reach(&stages[s]);
    return border;
}

size_t picosr_lut_buffer_size(const picosr_lut_stage *stages, int count, int width) {
    size_t size = 0;
    for (int s = 0; s < count; s++)
        size += ring_size((ring){NULL, picosr_lut_reach(&stages[s]), width});
    return size;
}

static void run_stage(const picosr_lut_stream *stream, int s, ring input, int y, uint8_t *out,
                      ptrdiff_t stride) {
    const uint8_t *window[2 * PICOSR_LUT_MAX_REACH + 1], **rows = window + input.reach;
    for (int dy = -input.reach; dy <= input.reach; dy++)
        rows[dy] = ring_row(input, clamp(y + dy, 0, stream->height - 1));
    if (stream->row)
        stream->row(stream->context, s, rows, out, stride);
    else
        picosr_lut_row(&stream->stages[s], rows, stream->width, out, stride);
}

int picosr_lut_push(const picosr_lut_stream *stream, int y, const uint8_t *in, ptrdiff_t step, uint8_t *out,
                    ptrdiff_t stride) {
    const int width = stream->width, last = stream->count - 1;
    ring input = {stream->buffer, picosr_lut_reach(&stream->stages[0]), width};
    if (y >= 0 && y < stream->height) {
        uint8_t *row = ring_row(input, y);
        if (step == 1)
            memcpy(row, in, (size_t)width);
        else
            for (int x = 0; x < width; x++)
                row[x] = in[x * step];
        repeat_edges(input, y);
    }

    /* Each stage lags its reach behind the one before, and starts as far above the band as the rest read. */
    int first = stream->start - picosr_lut_border(stream->stages, stream->count);
    for (int s = 0; s < last; s++) {
        const ring next = {input.memory + ring_size(input), picosr_lut_reach(&stream->stages[s + 1]), width};
        y -= input.reach;
        first += input.reach;
        if (y >= first && y >= 0 && y < stream->height) {
            run_stage(stream, s, input, y, ring_row(next, y), 0);
            repeat_edges(next, y);
        }
        input = next;
    }
    y -= input.reach;
    if (y < stream->start)
        return 0;
    run_stage(stream, last, input, y, out, stride);
    return 1;
}
