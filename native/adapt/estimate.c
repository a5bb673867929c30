/* Estimates a picture's traits from a fixed grid of tiles, less any flat margins. A small table network runs
 * on each tile's luma. Its pooled detail and the tile's measures go through a dense layer, and the tiles are
 * then pooled in turn: by attention, by their greatest and by their mean. More dense layers give the traits.
 */
#include "adapt/denoise.h"
#include "adapt/measures.h"

enum { LUMA_BYTES = 21 * 64, COLOUR_BYTES = 61 * 64, ROW_BYTES = 3 * PICOSR_TILE };
typedef char a_tile_fits_in_the_room_of_its_taps
    [COLOUR_BYTES + sizeof(tile_planes) <= PICOSR_TILE_MEMORY - LUMA_BYTES ? 1 : -1];

void picosr_measure_scalar(const uint8_t *colours, uint8_t *luma, void *memory, int32_t *measures) {
    measure_tile(colours, luma, memory, measures);
}

void picosr_weigh_scalar(const int16_t *rows, int outputs, const int16_t *in, int32_t *out) {
    weigh_tile(rows, outputs, in, out);
}

static size_t rows_size(const picosr_adapter *adapter) {
    return (size_t)adapter->tile.outputs * PICOSR_TILE_INPUTS * sizeof(int16_t);
}

size_t picosr_estimate_size(const picosr_adapter *adapter) {
    return PICOSR_BLOCK + rows_size(adapter) + PICOSR_TILE_MEMORY +
           (size_t)(picosr_net_state_planes(&adapter->net) + 2 * adapter->net.outputs) * PICOSR_PATCH_STRIDE;
}

int picosr_read_tile(const picosr_picture *picture, const picosr_tiles *tiles, const picosr_margins *margins,
                     int index, int level, uint8_t *memory, int32_t *measures) {
    const ptrdiff_t channel = tiles->colours == 3 ? picture->channel : 0;
    uint8_t *const colours = memory + LUMA_BYTES, *to = colours;
    ptrdiff_t down[PICOSR_TILE], across[PICOSR_TILE];
    (void)level;
    if (!picosr_place_inside(picture, tiles, margins, index, down, across))
        return 0;
    const int is_packed =
        channel == 1 && picture->pixel == 3 && across[PICOSR_TILE - 1] - across[0] == ROW_BYTES - 3;
    for (int y = 0; y < PICOSR_TILE; y++, to += ROW_BYTES) {
        const uint8_t *const row = picture->samples + down[y];
        if (is_packed)
            memcpy(to, row + across[0], ROW_BYTES);
        for (int x = 0; !is_packed && x < PICOSR_TILE; x++) {
            const uint8_t *const from = row + across[x], red = from[0], green = from[channel],
                                 blue = from[2 * channel];
            to[3 * x] = red, to[3 * x + 1] = green, to[3 * x + 2] = blue;
        }
    }
    PICOSR_CHOOSE(picosr_measure, level)(colours, memory, colours + COLOUR_BYTES, measures);
    measures[PICOSR_TILE_COUNT] = logarithm(1024 * margins->tiles, 1) + 256;
    return 1;
}

/* Sums each output of the network over the luma at the start of `memory`. */
static void run_network(const picosr_net *net, int level, uint8_t *memory, int32_t *sums) {
    const uint8_t *taps[PICOSR_NET_TAPS];
    int8_t *states = (int8_t *)memory + PICOSR_TILE_MEMORY;
    int16_t *detail = (int16_t *)(states + picosr_net_state_planes(net) * PICOSR_PATCH_STRIDE);
    picosr_unfold_patch(memory, 1, memory + LUMA_BYTES, taps);
    picosr_run_patch(net, level, taps, states, NULL, detail);
    for (int o = 0; o < net->outputs; o++)
        sums[o] = PICOSR_CHOOSE(picosr_pool, level)(detail + o * PICOSR_PATCH_PIXELS);
}

/* Lays out the tiles' dense layer as picosr_weigh takes it. */
static void lay_out_rows(picosr_dense layer, int16_t *rows) {
    memset(rows, 0, (size_t)layer.outputs * PICOSR_TILE_INPUTS * sizeof *rows);
    for (int o = 0; o < layer.outputs; o++, rows += PICOSR_TILE_INPUTS)
        for (int i = 0; i <= layer.inputs; i++, layer.weights += 2)
            rows[i < layer.inputs ? i : PICOSR_TILE_INPUTS - 1] = picosr_dense_weight(layer.weights);
}

/* Returns whether any tile has detail in its colours. No sum here overflows: there are at most 36 tiles, a
 * tile's sum is under 2^25, and a unit is under 2^12. */
static int pool_tiles(const picosr_adapter *adapter, int level, const picosr_picture *picture,
                      const picosr_tiles *tiles, uint8_t *memory, int32_t *pooled) {
    const int count = adapter->tile.outputs - 1, outputs = adapter->net.outputs,
              averaged = adapter->hidden.inputs - 2 * count;
    const picosr_margins margins = picosr_find_margins(picture, tiles);
    int32_t *const attended = pooled, *const greatest = attended + count, *const means = greatest + count,
                   all_attention = 0;
    int16_t *const rows = (int16_t *)memory, inputs[PICOSR_TILE_INPUTS] = {0};
    int has_colour = 0;
    lay_out_rows(adapter->tile, rows);
    memory += rows_size(adapter), inputs[PICOSR_TILE_INPUTS - 1] = 1024;
    for (int tile = 0; tile < tiles->count; tile++) {
        int32_t found[PICOSR_TILE_INPUTS], units[PICOSR_MAX_UNITS];
        if (!picosr_read_tile(picture, tiles, &margins, tile, level, memory, found + outputs))
            continue;
        has_colour |= shows_colour(found + outputs);
        run_network(&adapter->net, level, memory, found);
        for (int i = 0; i < averaged; i++)
            means[i] += found[i];
        for (int i = 0; i < adapter->tile.inputs; i++)
            inputs[i] = (int16_t)(i < outputs ? logarithm(found[i], 0) : found[i]);
        PICOSR_CHOOSE(picosr_weigh, level)(rows, adapter->tile.outputs, inputs, units);
        const int32_t attention = units[count] + 1;
        all_attention += attention;
        for (int i = 0; i < count; i++) {
            attended[i] += attention * units[i];
            greatest[i] = picosr_max(greatest[i], units[i]);
        }
    }
    for (int i = 0; i < count; i++)
        attended[i] /= all_attention;
    for (int i = 0; i < averaged; i++)
        means[i] = i < outputs ? logarithm(means[i] / margins.tiles, 0) : means[i] / margins.tiles;
    return has_colour;
}

/* A clean photo has a little grain of its own, and grain can pass for the finest JPEG. Undoing so little
 * would change more than it mends. Variances go by the fourth powers of the traits. */
static void drop_faint_damage(int32_t *found) {
    enum { FAINT_NOISE = 44, FAINT_JPEG = 22 }; /* A sigma of 1.5, and quality 98. */
    int32_t variances[2] = {0};
    for (int i = 0; i < 4; i++) {
        const int32_t trait = picosr_clamp(found[picosr_noises[i]], 0, FAINT_NOISE);
        variances[i / 2] += trait * trait * trait * trait;
    }
    if (picosr_max(variances[0], variances[1]) < FAINT_NOISE * FAINT_NOISE * FAINT_NOISE * FAINT_NOISE)
        for (int i = 0; i < 4; i++)
            found[picosr_noises[i]] = 0;
    found[PICOSR_JPEG] *= found[PICOSR_JPEG] >= FAINT_JPEG;
}

picosr_status picosr_estimate(const picosr_model *model, const picosr_picture *picture, picosr_source source,
                              int jpeg_quality, picosr_traits *traits, void *memory, size_t size) {
    picosr_adapter adapter;
    if (!picosr_find_adapter(model, &adapter))
        return PICOSR_NOT_ADAPTIVE;
    if (!picosr_can_sample(picture) || (unsigned)source >= PICOSR_SOURCES || jpeg_quality < 0 ||
        jpeg_quality > 100)
        return PICOSR_WRONG_PICTURE;
    if (!memory || size < picosr_estimate_size(&adapter))
        return PICOSR_SHORT_BUFFER;

    const picosr_tiles tiles =
        picosr_find_tiles(picture, picosr_channels(picture->format), picosr_has_alpha(picture->format));
    if (!tiles.count) {
        const picosr_traits none = {{0}};
        *traits = none;
        return PICOSR_OK;
    }
    /* The work is done at the end of the memory, which leaves whole any adapted model at its start. */
    uint8_t *work = picosr_aligned((uint8_t *)memory + size - picosr_estimate_size(&adapter));
    int32_t pooled[PICOSR_MAX_UNITS] = {0}, hidden[PICOSR_MAX_UNITS], found[PICOSR_TRAITS] = {0};
    const int has_colour = pool_tiles(&adapter, model->level, picture, &tiles, work, pooled);
    picosr_run_dense(adapter.hidden, pooled, 0, hidden);
    if (adapter.deeper.outputs)
        picosr_run_dense(adapter.deeper, hidden, 0, pooled);
    picosr_run_dense(adapter.sources[source], adapter.deeper.outputs ? pooled : hidden, 0, found);
    if (!has_colour)
        found[PICOSR_COLOUR_NOISE] = found[PICOSR_COLOUR_GRAIN] = 0;
    if (source != PICOSR_SHARP)
        drop_faint_damage(found);
    if (jpeg_quality)
        found[PICOSR_JPEG] = picosr_max(found[PICOSR_JPEG], adapter.floors[jpeg_quality]);
    if (source != PICOSR_SHARP)
        found[PICOSR_SHARPENING] = picosr_clamp(found[PICOSR_SHARPENING], 0, picosr_kept_sharpening(model));
    if (source != PICOSR_SHARP && model->scale == 1) /* How it was shrunk matters only to enlarging it. */
        found[PICOSR_ALIASING] = found[PICOSR_LIGHT] = 0;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        traits->of[i] = (uint8_t)(found[i] < PICOSR_NOTICEABLE ? 0 : picosr_clamp(found[i], 0, 255));
    return PICOSR_OK;
}
