/* The driver takes rows in, runs every stage in step, and gives rows out. It alone knows of edges, rings,
 * strides and bands.
 *
 * A mosaic's cells begin at a red sample, so the outer cells may overhang the picture. Each of a cell's four
 * samples is a plane with edges of its own, so past an edge the nearest sample of the same colour repeats. */
#include "engine/driver.h"
#include "engine/weave.h"

#include <string.h>

/* A stream's own state is given the same room on every host, so that a buffer's size can be a constant. */
enum { STREAM_BYTES = 128, STAGE_BYTES = 256, PLANE_BYTES = 64 };
typedef char stream_fits[sizeof(picosr_stream) <= STREAM_BYTES ? 1 : -1];
typedef char stage_fits[sizeof(picosr_stage) <= STAGE_BYTES && sizeof(picosr_plane) <= PLANE_BYTES ? 1 : -1];

/* For each format: the kind of route that takes it, its channels, and how far into a cell its first
 * pixel lies. */
static const struct picosr_layout {
    uint8_t format, takes, channels, top, left;
} picosr_layouts[] = {{PICOSR_GREY, PICOSR_GREY, 1, 0, 0},   {PICOSR_RGB, PICOSR_RGB, 3, 0, 0},
                      {PICOSR_YCBCR, PICOSR_YCBCR, 3, 0, 0}, {PICOSR_RGGB, PICOSR_RGGB, 1, 0, 0},
                      {PICOSR_GRBG, PICOSR_RGGB, 1, 0, 1},   {PICOSR_GBRG, PICOSR_RGGB, 1, 1, 0},
                      {PICOSR_BGGR, PICOSR_RGGB, 1, 1, 1},   {PICOSR_GREY_ALPHA, PICOSR_GREY_ALPHA, 2, 0, 0},
                      {PICOSR_RGBA, PICOSR_RGBA, 4, 0, 0},   {0, 0, 0, 0, 0}};

static struct picosr_layout layout_of(picosr_format format) {
    const struct picosr_layout *layout = picosr_layouts;
    while (layout->format && layout->format != format)
        layout++;
    return *layout;
}

int picosr_channels(picosr_format format) { return layout_of(format).channels; }

/* Gives the index of the route that a kind of picture takes, or -1 if the model has none. */
static int route_of(const picosr_model *model, int takes) {
    for (int index = 0; takes && index < picosr_route_count(model); index++) {
        const picosr_route route = picosr_route_at(model, index);
        if (route.takes == takes && route.nodes && route.when >> picosr_header_of(model)->adapted & 1)
            return index;
    }
    return -1;
}

int picosr_splits_alpha(const picosr_model *model, picosr_format format) {
    return picosr_has_alpha(format) && route_of(model, format) < 0;
}

/* Sets a stream's geometry. Gives the index of the picture's route, or -1 if the model cannot take it. */
static int find_route(picosr_stream *s, const picosr_model *model, int width, int height,
                      picosr_format format) {
    const struct picosr_layout layout = layout_of(format);
    const int index = route_of(model, layout.takes), padding = picosr_header_of(model)->padding;
    if (index < 0)
        return -1;
    memset(s, 0, sizeof *s);
    s->route = picosr_route_at(model, index), s->pitch = picosr_pitch(s->route);
    if (width < s->pitch || width > PICOSR_MAX_SIDE || height < s->pitch || height > PICOSR_MAX_SIDE)
        return -1;
    const int cell = s->route.cell;
    s->level = model->level, s->channels = layout.channels, s->width = width, s->height = height;
    s->top = layout.top + padding * cell;
    s->left = layout.left + padding * cell;
    s->span = (s->left + width + cell - 1) / cell + padding;
    s->steps = (s->top + height + cell - 1) / cell + padding;
    return index;
}

/* Sizes a ring, and returns its bytes. Kernels may read two blocks past a row, and write a few bytes past it.
 */
static uint64_t size_plane(const picosr_stream *s, picosr_need need, picosr_plane *plane) {
    const int zoom = picosr_max(1, need.layout), step_bytes = need.layout > 0 ? zoom : -2 * need.layout;
    plane->zoom = zoom;
    plane->span = picosr_halved(s->span, need.halvings);
    plane->margin = need.margin * zoom;
    plane->rows = (need.kept + 1) * zoom;
    plane->stride = picosr_blocks(plane->span) * step_bytes + picosr_blocks(2 * plane->margin + 8);
    plane->top = 0;
    plane->bottom = picosr_halved(s->steps, need.halvings) * zoom - 1;
    return (uint64_t)plane->rows * plane->stride + picosr_blocks(plane->margin) + 2 * PICOSR_BLOCK;
}

static size_t state_size(const picosr_stream *s, const picosr_plan *plan) {
    return STREAM_BYTES + s->route.nodes * STAGE_BYTES + plan->planes * PLANE_BYTES;
}

/* Returns 0 if the size is too large for this host. */
static size_t total_size(const picosr_stream *s, const picosr_plan *plan) {
    uint64_t size = PICOSR_BLOCK + state_size(s, plan) + plan->stage_memory;
    picosr_plane plane;
    for (int p = 0; p < plan->planes; p++)
        size += size_plane(s, plan->needs[p], &plane);
    return size < SIZE_MAX / 2 ? (size_t)size : 0;
}

size_t picosr_driver_size(const picosr_model *model, int width, picosr_format format) {
    picosr_stream s;
    picosr_plan plan;
    const int route = find_route(&s, model, width, 2, format);
    return route >= 0 && picosr_make_plan(model, route, s.span, &plan, NULL) ? total_size(&s, &plan) : 0;
}

int picosr_delay(const picosr_model *model, int width) {
    picosr_plan plan;
    int delay = 0;
    for (int index = 0; index < picosr_route_count(model); index++)
        if (route_of(model, picosr_route_at(model, index).takes) == index &&
            picosr_make_plan(model, index, width, &plan, NULL))
            delay = picosr_max(delay, (plan.lag + 1) * plan.route.cell - 1);
    return delay;
}

int picosr_border(const picosr_model *model) { return picosr_delay(model, 1); }

/* The next two functions give an input plane's first and last sample within a side that begins `offset`
 * pixels into the grid. `site` is 1 for a plane of a mosaic that holds the second pixel of each cell along
 * that side, or else 0. */
static int first_sample(const picosr_stream *s, int offset, int site) {
    return (offset - site + s->pitch - 1) / s->pitch;
}
static int last_sample(const picosr_stream *s, int offset, int side, int site) {
    return (offset + side - 1 - site) / s->pitch;
}

/* Shares the buffer out among the planes and the stages, and joins them up. */
static void connect_stages(picosr_stream *s, const picosr_plan *plan, const picosr_node *nodes) {
    uint8_t *memory = (uint8_t *)s + state_size(s, plan);
    s->planes = (picosr_plane *)((uint8_t *)s->stages + s->route.nodes * STAGE_BYTES);
    for (int p = 0; p < plan->planes; p++) {
        picosr_plane *plane = s->planes + p;
        const size_t size = (size_t)size_plane(s, plan->needs[p], plane);
        plane->samples = memory + picosr_blocks(plane->margin);
        memory += size;
        if (p < s->route.inputs) {
            plane->top = first_sample(s, s->top, p / 2 % s->pitch);
            plane->bottom = last_sample(s, s->top, s->height, p / 2 % s->pitch);
        }
    }
    picosr_plane *out = s->planes + s->route.inputs;
    for (int n = 0; n < s->route.nodes; n++) {
        picosr_stage *stage = s->stages + n;
        for (int i = 0; i < stage->inputs; i++)
            stage->in[i] = s->planes + nodes[n].inputs[i];
        stage->out = out;
        stage->memory = memory;
        out += stage->outputs;
        memory += stage->memory_size;
    }
}

picosr_status picosr_driver_start(picosr_stream **stream, const picosr_model *model, int width, int height,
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
    s->lag = plan.lag;
    s->last = picosr_enlarged(s, height);
    return PICOSR_OK;
}

/* Repeats a row's samples at `first` and `last` out to the ends of its margins. */
static void repeat_edges(const picosr_plane *plane, uint8_t *row, int first, int last) {
    memset(row - plane->margin, row[first], (size_t)(plane->margin + first));
    memset(row + last + 1, row[last], (size_t)(plane->span * plane->zoom + plane->margin - last - 1));
}

/* Whether the next row of steps needs a row of the picture that is not in yet. */
static int is_waiting(const picosr_stream *s) {
    return s->pushed < s->height &&
           (s->pushed < s->pitch || s->top + s->pushed < s->route.cell * (s->time + 1));
}

static int is_row_ready(const picosr_stream *s) {
    return s->pulled < s->last && (picosr_enlarged(s, s->top) + s->pulled) / s->route.zoom < s->time - s->lag;
}

void picosr_driver_take_row(picosr_stream *s, const uint8_t *samples, ptrdiff_t pixel, ptrdiff_t channel) {
    const int y = s->top + s->pushed++, count = s->pitch * s->channels;
    const picosr_plane *planes = s->planes + y % s->pitch * 2;
    picosr_woven row = {(uint8_t *)samples, pixel * s->pitch, s->pitch == 2 ? pixel : channel, count,
                        s->width / s->pitch};
    uint8_t *rows[4], *starts[4];
    for (int p = 0; p < count; p++) {
        rows[p] = picosr_plane_row(planes + p, y / s->pitch);
        /* A mosaic's row may begin with either of a cell's two samples. */
        starts[s->pitch == 2 ? (p ^ s->left) & 1 : p] = rows[p] + first_sample(s, s->left, p % s->pitch);
    }
    PICOSR_CHOOSE(picosr_unweave, s->level)(row, starts);
    if (s->width % s->pitch)
        starts[0][row.n] = samples[(s->width - 1) * pixel];
    for (int p = 0; p < count; p++)
        repeat_edges(planes + p, rows[p], first_sample(s, s->left, p % s->pitch),
                     last_sample(s, s->left, s->width, p % s->pitch));
}

/* Runs each stage on the row that it has reached, unless that is outside the grid or of no use to the band.
 */
static void run_stages(picosr_stream *s) {
    for (picosr_stage *stage = s->stages; stage < s->stages + s->route.nodes; stage++) {
        const int y = s->time - stage->lag;
        if (y < picosr_max(0, s->first - s->lag + stage->lag) || y >= s->steps ||
            y & ((1 << stage->halvings) - 1))
            continue;
        stage->y = y >> stage->halvings;
        stage->run(stage);
        stage->done++;
        for (int p = 0; p < stage->outputs; p++)
            for (int dy = 0; stage->out[p].margin && dy < stage->makes; dy++)
                repeat_edges(stage->out + p, picosr_output(stage, p, dy), 0, stage->width * stage->makes - 1);
    }
    s->time++;
}

int picosr_driver_wants_row(const picosr_stream *s) { return is_waiting(s) && !is_row_ready(s); }

int picosr_driver_next_row(picosr_stream *s, uint8_t **rows) {
    while (!is_row_ready(s)) {
        if (s->pulled == s->last || is_waiting(s))
            return 0;
        run_stages(s);
    }
    const int y = picosr_enlarged(s, s->top) + s->pulled++;
    for (int c = 0; c < s->route.outputs; c++)
        rows[c] =
            picosr_plane_row(s->planes + picosr_result_plane(&s->route, c), y) + picosr_enlarged(s, s->left);
    return 1;
}

void picosr_driver_seek(picosr_stream *s, int start, int stop) {
    s->first = (s->top + start) / s->route.cell;
    s->time = picosr_max(0, s->first - s->lag);
    s->pushed = picosr_clamp(s->route.cell * s->time - s->top, 0, s->height - s->pitch);
    s->pulled = picosr_enlarged(s, start);
    s->last = picosr_enlarged(s, stop);
}
