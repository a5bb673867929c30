#include "adapt/patch.h"

#include <string.h>

void picosr_unfold_patch(const uint8_t *input, int planes, uint8_t *memory, const uint8_t **taps) {
    for (int i = 0; i < planes * PICOSR_NET_TAPS; i++, memory += PICOSR_PATCH_STRIDE) {
        const uint8_t *from =
            input + (i / PICOSR_NET_TAPS * PICOSR_PATCH_INPUT + i / 5 % 5) * PICOSR_PATCH_INPUT + i % 5;
        for (int y = 0; y < PICOSR_PATCH_SIDE; y++)
            memcpy(memory + y * PICOSR_PATCH_SIDE, from + y * PICOSR_PATCH_INPUT, PICOSR_PATCH_SIDE);
        taps[i] = memory;
    }
}

void picosr_shift_patch(void *plane, int size, int dy, int dx) {
    uint8_t *bytes = plane;
    const int offset = (dy * PICOSR_PATCH_SIDE + dx) * size, gap = picosr_max(offset, -offset),
              kept = PICOSR_PATCH_PIXELS * size - gap;
    if (!offset)
        return;
    memmove(bytes + (offset < 0 ? gap : 0), bytes + (offset < 0 ? 0 : gap), (size_t)kept);
    memset(bytes + (offset < 0 ? 0 : kept), 0, (size_t)gap);
    for (int i = 0; dx && i < size; i++)
        for (int y = 0; y < PICOSR_PATCH_SIDE; y++)
            bytes[(y * PICOSR_PATCH_SIDE + (dx > 0 ? PICOSR_PATCH_SIDE - 1 : 0)) * size + i] = 0;
}

/* Sets the lowest bit of each state `before` a layer to whether the layer passed over the pixel or its sum
 * saturated. Half of a saturated sum is 64 either way, and any other change is within 63. */
static void mark_idle(int8_t *restrict before, const int8_t *restrict after, const int8_t *restrict roughness,
                      int8_t least) {
    for (int p = 0; p < PICOSR_PATCH_PIXELS; p++) {
        const uint8_t change = (uint8_t)(after[p] - before[p] + 63);
        before[p] = (int8_t)((before[p] & ~1) | (change > 126) | (roughness[p] < least));
    }
}

void picosr_run_patch(const picosr_net *given, int level, const uint8_t *const *taps, int8_t *states,
                      int8_t *kept, int16_t *detail) {
    picosr_net copy = *given, *const net = &copy;
#if PICOSR_LEVELS
    int32_t filters[PICOSR_MOST_FILTERS_SIZE / 4];
    net->filters = memset(filters, 0, (size_t)picosr_net_filters_size(net));
#endif
    const int channels = net->channels;
    const size_t size = (size_t)channels * PICOSR_PATCH_STRIDE;
    int8_t *state[PICOSR_NET_MAX_CHANNELS + 1];
    (void)level;
    for (int c = 0; c < picosr_net_state_planes(net); c++)
        state[c] = states + c * PICOSR_PATCH_STRIDE;
    PICOSR_VBMI_CHOOSE(picosr_head, level)(net, taps, state, PICOSR_PATCH_PIXELS);
    if (net->exits)
        PICOSR_VBMI_CHOOSE(picosr_roughness, level)(taps, state[channels], PICOSR_PATCH_PIXELS);
    for (int layer = 0; layer < net->layers; layer++) {
        const int least = picosr_net_exit(net, layer);
        const int8_t *shift = net->shifts + layer * channels * 2;
        for (int c = 0; c < channels; c++, shift += 2)
            picosr_shift_patch(state[c], 1, shift[0], shift[1]);
        if (kept)
            memcpy(kept + layer * size, states, size);
        PICOSR_VBMI_CHOOSE(picosr_layer, level)(net->tables + layer * channels * channels * PICOSR_NET_LEVELS,
                                                channels, state, least, PICOSR_PATCH_PIXELS);
        for (int c = 0; kept && c < channels; c++)
            mark_idle(kept + layer * size + c * PICOSR_PATCH_STRIDE, state[c], state[least ? channels : c],
                      (int8_t)(least ? least : INT8_MIN));
    }
    if (kept)
        memcpy(kept + net->layers * size, states, size);
    PICOSR_VBMI_CHOOSE(picosr_tail, level)(net, taps, state, detail, PICOSR_PATCH_PIXELS);
}
