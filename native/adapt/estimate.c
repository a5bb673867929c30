/* Estimates a picture's traits. A small table network runs on a fixed grid of tiles of its luma. Each tile's
 * detail is pooled and goes through a dense layer, and the tiles are then pooled in turn: by attention, by
 * their greatest and by their mean. Two more dense layers give the traits. */
#include "adapt/adapter.h"
#include "adapt/sample.h"
#include "stages/luma/luma.h"

enum { TILE_BYTES = 2048 };

static void read_tile(const picosr_picture *picture, const picosr_tiles *tiles, int index, uint8_t *tile) {
    const ptrdiff_t channel = tiles->colours == 3 ? picture->channel : 0;
    ptrdiff_t down[PICOSR_TILE], across[PICOSR_TILE];
    picosr_place_tile(picture, tiles, index, down, across);
    for (int y = 0; y < PICOSR_TILE; y++) {
        const uint8_t *red = picture->samples + down[y], *green = red + channel, *blue = green + channel;
        for (int x = 0; x < PICOSR_TILE; x++)
            *tile++ = (uint8_t)((PICOSR_RED * red[across[x]] + PICOSR_GREEN * green[across[x]] +
                                 PICOSR_BLUE * blue[across[x]] + 64) >>
                                7);
    }
}

/* Gives 128 * (log2(total + 1024) - 15), in straight lines between powers of two. */
static int32_t logarithm(int32_t total) {
    int exponent = 10;
    for (total += 1024; total >> (exponent + 1);)
        exponent++;
    return 128 * exponent + (total >> (exponent - 7)) - 2048;
}

size_t picosr_estimate_size(const picosr_adapter *adapter) {
    return PICOSR_BLOCK + TILE_BYTES +
           (size_t)(PICOSR_NET_TAPS + picosr_net_state_planes(&adapter->net) + 2 * adapter->net.outputs) *
               PICOSR_PATCH_STRIDE;
}

/* Sums each output of the network over a tile. */
static void measure_tile(const picosr_net *net, int level, uint8_t *tile, int32_t *sums) {
    const uint8_t *taps[PICOSR_NET_TAPS];
    int8_t *states = (int8_t *)tile + TILE_BYTES + PICOSR_NET_TAPS * PICOSR_PATCH_STRIDE;
    int16_t *detail = (int16_t *)(states + picosr_net_state_planes(net) * PICOSR_PATCH_STRIDE);
    picosr_unfold_patch(tile, 1, tile + TILE_BYTES, taps);
    picosr_run_patch(net, level, taps, states, NULL, detail);
    for (int o = 0; o < net->outputs; o++)
        sums[o] = PICOSR_CHOOSE(picosr_pool, level)(detail + o * PICOSR_PATCH_PIXELS);
}

/* No sum here overflows: there are at most 36 tiles, a tile's sum is under 2^25, and a unit is under 2^12. */
static void pool_tiles(const picosr_adapter *adapter, int level, const picosr_picture *picture,
                       const picosr_tiles *tiles, uint8_t *memory, int32_t *pooled) {
    const int count = adapter->tile.outputs - 1, outputs = adapter->net.outputs;
    int32_t *const attended = pooled, *const greatest = attended + count, *const means = greatest + count,
                   all_attention = 0;
    for (int tile = 0; tile < tiles->count; tile++) {
        int32_t sums[PICOSR_NET_MAX_OUTPUTS], units[PICOSR_MAX_UNITS];
        read_tile(picture, tiles, tile, memory);
        measure_tile(&adapter->net, level, memory, sums);
        for (int o = 0; o < outputs; o++) {
            means[o] += sums[o];
            sums[o] = logarithm(sums[o]);
        }
        picosr_run_dense(adapter->tile, sums, 0, units);
        const int32_t attention = units[count] + 1;
        all_attention += attention;
        for (int i = 0; i < count; i++) {
            attended[i] += attention * units[i];
            greatest[i] = picosr_max(greatest[i], units[i]);
        }
    }
    for (int i = 0; i < count; i++)
        attended[i] /= all_attention;
    for (int o = 0; o < outputs; o++)
        means[o] = logarithm(means[o] / tiles->count);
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
    pool_tiles(&adapter, model->level, picture, &tiles, work, pooled);
    picosr_run_dense(adapter.hidden, pooled, 0, hidden);
    picosr_run_dense(adapter.sources[source], hidden, 0, found);
    if (jpeg_quality)
        found[PICOSR_JPEG] = picosr_max(found[PICOSR_JPEG], adapter.floors[jpeg_quality]);
    if (source != PICOSR_SHARP)
        found[PICOSR_SHARPENING] = picosr_clamp(found[PICOSR_SHARPENING], 0, picosr_kept_sharpening(model));
    for (int i = 0; i < PICOSR_TRAITS; i++)
        traits->of[i] = (uint8_t)picosr_clamp(found[i], 0, 255);
    return PICOSR_OK;
}
