/* The driver takes rows in, runs every stage in step, and gives rows out. It alone knows of edges, rings,
 * strides and bands.
 *
 * A mosaic's cells begin at a red sample, so the outer cells may overhang the picture. Each of a cell's four
 * samples is a plane with edges of its own, so past an edge the nearest sample of the same colour repeats. */
#include "engine/packed.h"
#include "engine/weave.h"

#include <string.h>

struct picosr_stream {
    picosr_stage *stages;
    picosr_plane *planes, *results[3];
    int level, nodes, channels, colours, scale, lag;
    int step;                 /* A step is this many pixels a side. */
    int width, height;        /* These are the picture's. */
    int top, left;            /* The picture begins this many pixels into the grid. */
    int span, steps;          /* These are the grid's width and height. */
    int first, time;          /* The band's first row of steps, and the next row of steps to go in. */
    int pushed, pulled, last; /* These count rows of the picture and of its result, from the very top. */
};

/* A stream's own state is given the same room on every host, so that a buffer's size can be a constant. */
enum { STREAM_BYTES = 128, STAGE_BYTES = 256, PLANE_BYTES = 64 };
typedef char stream_fits[sizeof(picosr_stream) <= STREAM_BYTES ? 1 : -1];
typedef char stage_fits[sizeof(picosr_stage) <= STAGE_BYTES && sizeof(picosr_plane) <= PLANE_BYTES ? 1 : -1];

/* Returns -1 for a format that the model has no route for. */
static int route_of(const picosr_model *model, picosr_format format) {
    const picosr_header *header = picosr_header_of(model);
    int route = -1;
    if (model->demosaics ? format >= PICOSR_RGGB && format <= PICOSR_BGGR && format % 4 == 1
                         : format == PICOSR_GREY)
        route = PICOSR_ROUTE_PLANE;
    else if (!model->demosaics && format == PICOSR_RGB)
        route = header->adapted == PICOSR_ALL_ADAPTED ? PICOSR_ROUTE_ADAPTED_RGB : PICOSR_ROUTE_RGB;
    else if (!model->demosaics && format == PICOSR_YCBCR && header->adapted)
        route = PICOSR_ROUTE_YCBCR;
    return route >= 0 && header->routes[route].nodes ? route : -1;
}

/* Returns the route for a picture, having set the stream's geometry, or -1 if the model cannot take it. */
static int find_route(picosr_stream *s, const picosr_model *model, int width, int height,
                      picosr_format format) {
    const picosr_header *header = picosr_header_of(model);
    const int route = route_of(model, format);
    const int step = 1 + model->demosaics, padding = header->padding;
    if (route < 0 || width < step || width > PICOSR_MAX_SIDE || height < step || height > PICOSR_MAX_SIDE)
        return -1;
    memset(s, 0, sizeof *s);
    s->level = model->level, s->scale = picosr_route_scale(model, route),
    s->nodes = header->routes[route].nodes;
    s->channels = format % 4, s->step = step, s->width = width, s->height = height;
    /* A mosaic's format holds the row of its red samples in bit 3, and their column in bit 2. */
    s->top = format / 8 % 2 + padding * step;
    s->left = format / 4 % 2 + padding * step;
    s->span = (s->left + width + step - 1) / step + padding;
    s->steps = (s->top + height + step - 1) / step + padding;
    return route;
}

/* Sizes a ring, and returns its bytes. Kernels may read two blocks past a row, and write a few bytes past it.
 */
static uint64_t size_plane(const picosr_stream *s, picosr_need need, picosr_plane *plane) {
    const int zoom = picosr_max(1, need.layout), step_bytes = need.layout > 0 ? zoom : -2 * need.layout;
    plane->zoom = zoom;
    plane->margin = need.margin * zoom;
    plane->rows = (need.kept + 1) * zoom;
    plane->stride = picosr_blocks(s->span) * step_bytes + picosr_blocks(2 * plane->margin + 8);
    plane->top = 0;
    plane->bottom = s->steps * zoom - 1;
    return (uint64_t)plane->rows * plane->stride + picosr_blocks(plane->margin) + 2 * PICOSR_BLOCK;
}

static size_t state_size(const picosr_stream *s, const picosr_plan *plan) {
    return STREAM_BYTES + s->nodes * STAGE_BYTES + plan->planes * PLANE_BYTES;
}

/* Returns 0 if the size is too large for this host. */
static size_t total_size(const picosr_stream *s, const picosr_plan *plan) {
    uint64_t size = PICOSR_BLOCK + state_size(s, plan) + plan->stage_memory;
    picosr_plane plane;
    for (int p = 0; p < plan->planes; p++)
        size += size_plane(s, plan->needs[p], &plane);
    return size < SIZE_MAX / 2 ? (size_t)size : 0;
}

size_t picosr_buffer_size(const picosr_model *model, int width, picosr_format format) {
    picosr_stream s;
    picosr_plan plan;
    const int route = find_route(&s, model, width, 2, format);
    return route >= 0 && picosr_make_plan(model, route, s.span, &plan, NULL) ? total_size(&s, &plan) : 0;
}

int picosr_border(const picosr_model *model) {
    const picosr_format formats[] = {model->demosaics ? PICOSR_RGGB : PICOSR_GREY, PICOSR_RGB, PICOSR_YCBCR};
    picosr_plan plan;
    int lag = 0;
    for (int i = 0; i < 3; i++)
        if (route_of(model, formats[i]) >= 0 &&
            picosr_make_plan(model, route_of(model, formats[i]), 1, &plan, NULL))
            lag = picosr_max(lag, plan.lag);
    return model->demosaics ? 2 * lag + 1 : lag;
}

/* A plane holds one `site` of each step, which along either side is 0, or 1 for a cell's second sample. These
 * give the first and the last step whose site lies within a picture that begins `offset` pixels into the
 * grid. */
static int first_step(const picosr_stream *s, int offset, int site) {
    return (offset - site + s->step - 1) / s->step;
}
static int last_step(const picosr_stream *s, int offset, int side, int site) {
    return (offset + side - 1 - site) / s->step;
}

/* Shares the buffer out among the planes and the stages, and joins them up. */
static void connect_stages(picosr_stream *s, const picosr_plan *plan, const picosr_node *nodes) {
    uint8_t *memory = (uint8_t *)s + state_size(s, plan);
    s->planes = (picosr_plane *)((uint8_t *)s->stages + s->nodes * STAGE_BYTES);
    for (int p = 0; p < plan->planes; p++) {
        picosr_plane *plane = s->planes + p;
        const size_t size = (size_t)size_plane(s, plan->needs[p], plane);
        plane->samples = memory + picosr_blocks(plane->margin);
        memory += size;
        if (p < plan->sources) {
            plane->top = first_step(s, s->top, p / 2 % s->step);
            plane->bottom = last_step(s, s->top, s->height, p / 2 % s->step);
        }
    }
    picosr_plane *out = s->planes + plan->sources;
    for (int n = 0; n < s->nodes; n++) {
        picosr_stage *stage = s->stages + n;
        for (int i = 0; i < stage->inputs; i++)
            stage->in[i] = s->planes + nodes[n].inputs[i];
        stage->out = out;
        stage->memory = memory;
        out += stage->outputs;
        memory += stage->memory_size;
    }
}

picosr_status picosr_start(picosr_stream **stream, const picosr_model *model, int width, int height,
                           picosr_format format, void *buffer, size_t size) {
    picosr_stream geometry;
    picosr_plan plan;
    const int route = find_route(&geometry, model, width, height, format);
    if (route < 0)
        return PICOSR_WRONG_PICTURE;
    picosr_make_plan(model, route, geometry.span, &plan, NULL);
    const size_t needed = total_size(&geometry, &plan);
    if (!buffer || !needed || size < needed)
        return PICOSR_SHORT_BUFFER;

    memset(buffer, 0, needed);
    picosr_stream *s = *stream = (picosr_stream *)picosr_aligned(buffer);
    *s = geometry;
    s->stages = (picosr_stage *)((uint8_t *)s + STREAM_BYTES);
    picosr_make_plan(model, route, s->span, &plan, s->stages);
    connect_stages(s, &plan, picosr_nodes(model, route));
    s->colours = plan.results;
    for (int c = 0; c < s->colours; c++)
        s->results[c] = s->planes + picosr_header_of(model)->routes[route].results[c];
    s->lag = plan.lag;
    s->last = height * s->scale;
    return PICOSR_OK;
}

/* Repeats a row's samples at `first` and `last` out to the ends of its margins. */
static void repeat_edges(const picosr_stream *s, const picosr_plane *plane, uint8_t *row, int first,
                         int last) {
    memset(row - plane->margin, row[first], (size_t)(plane->margin + first));
    memset(row + last + 1, row[last], (size_t)(s->span * plane->zoom + plane->margin - last - 1));
}

/* Whether the next row of steps needs a row of the picture that is not in yet. */
static int is_waiting(const picosr_stream *s) {
    return s->pushed < s->height && (s->pushed < s->step || s->top + s->pushed < s->step * (s->time + 1));
}

static int is_row_ready(const picosr_stream *s) {
    return s->pulled < s->last && (s->top + s->pulled / s->scale) / s->step < s->time - s->lag;
}

static void take_row(picosr_stream *s, const uint8_t *samples, ptrdiff_t pixel, ptrdiff_t channel) {
    const int y = s->top + s->pushed++, count = s->step * s->channels;
    const picosr_plane *planes = s->planes + y % s->step * 2;
    picosr_woven row = {(uint8_t *)samples, pixel * s->step, s->step == 2 ? pixel : channel, count,
                        s->width / s->step};
    uint8_t *rows[3], *starts[3];
    for (int p = 0; p < count; p++) {
        rows[p] = picosr_plane_row(planes + p, y / s->step);
        /* A mosaic's row may begin with either of a cell's two samples. */
        starts[s->step == 2 ? (p ^ s->left) & 1 : p] = rows[p] + first_step(s, s->left, p % s->step);
    }
    PICOSR_CHOOSE(picosr_unweave, s->level)(row, starts);
    if (s->width % s->step)
        starts[0][row.n] = samples[(s->width - 1) * pixel];
    for (int p = 0; p < count; p++)
        repeat_edges(s, planes + p, rows[p], first_step(s, s->left, p % s->step),
                     last_step(s, s->left, s->width, p % s->step));
}

/* Runs each stage on the row that it has reached, unless that is outside the grid or of no use to the band.
 */
static void run_stages(picosr_stream *s) {
    for (picosr_stage *stage = s->stages; stage < s->stages + s->nodes; stage++) {
        stage->y = s->time - stage->lag;
        if (stage->y < picosr_max(0, s->first - s->lag + stage->lag) || stage->y >= s->steps)
            continue;
        stage->run(stage);
        stage->done++;
        for (int p = 0; p < stage->outputs; p++)
            for (int dy = 0; stage->out[p].margin && dy < stage->makes; dy++)
                repeat_edges(s, stage->out + p, picosr_output(stage, p, dy), 0, s->span * stage->makes - 1);
    }
    s->time++;
}

static int give_row(picosr_stream *s, uint8_t *samples, ptrdiff_t pixel, ptrdiff_t channel) {
    while (!is_row_ready(s)) {
        if (s->pulled == s->last || is_waiting(s))
            return 0;
        run_stages(s);
    }
    const picosr_woven row = {samples, pixel, channel, s->colours, s->width * s->scale};
    uint8_t *rows[3];
    for (int c = 0; c < s->colours; c++)
        rows[c] = picosr_plane_row(s->results[c], s->top * s->scale + s->pulled) + s->left * s->scale;
    PICOSR_CHOOSE(picosr_weave, s->level)(row, rows);
    s->pulled++;
    return 1;
}

int picosr_push(picosr_stream *s, const uint8_t *row) {
    if (!is_waiting(s) || is_row_ready(s))
        return 0;
    take_row(s, row, s->channels, 1);
    return 1;
}

int picosr_pull(picosr_stream *s, uint8_t *row) { return give_row(s, row, s->colours, 1); }

picosr_status picosr_run_while(const picosr_model *model, const picosr_picture *in, int start, int stop,
                               const picosr_picture *out, void *buffer, size_t size, picosr_wanted *wanted,
                               void *context) {
    picosr_stream *s;
    const picosr_status status = picosr_start(&s, model, in->width, in->height, in->format, buffer, size);
    if (status != PICOSR_OK)
        return status;
    if (!in->samples || !out->samples || start < 0 || start > stop || stop > in->height ||
        out->width != in->width * s->scale || out->height != (stop - start) * s->scale ||
        (int)(out->format % 4) != s->colours)
        return PICOSR_WRONG_PICTURE;

    s->first = (s->top + start) / s->step;
    s->time = picosr_max(0, s->first - s->lag);
    s->pushed = picosr_clamp(s->step * s->time - s->top, 0, s->height - s->step);
    s->pulled = start * s->scale;
    s->last = stop * s->scale;
    for (int y = 0; y < out->height && (!wanted || wanted(context, start + y / s->scale)); y++)
        while (!give_row(s, out->samples + y * out->row, out->pixel, out->channel))
            take_row(s, in->samples + s->pushed * in->row, in->pixel, in->channel);
    return PICOSR_OK;
}

picosr_status picosr_run(const picosr_model *model, const picosr_picture *in, int start, int stop,
                         const picosr_picture *out, void *buffer, size_t size) {
    return picosr_run_while(model, in, start, stop, out, buffer, size, NULL, NULL);
}
