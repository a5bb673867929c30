/* The definition of a table network's arithmetic. */
#include "stages/arithmetic.h"
#include "stages/net/gather.h"

#include <string.h>

void picosr_find_contrast(const picosr_net *net, const uint8_t *const *taps, int at, uint8_t *levels) {
    uint8_t range[PICOSR_BLOCK] = {0}, low[PICOSR_BLOCK], high[PICOSR_BLOCK];
    for (int first = 0; first < net->planes * 9; first += 9) {
        memset(low, 255, sizeof low);
        memset(high, 0, sizeof high);
        for (int i = first; i < first + 9; i++) {
            const uint8_t *pixels = taps[picosr_net_head_tap(i)] + at;
            for (int x = 0; x < PICOSR_BLOCK; x++) {
                low[x] = pixels[x] < low[x] ? pixels[x] : low[x];
                high[x] = pixels[x] > high[x] ? pixels[x] : high[x];
            }
        }
        for (int x = 0; x < PICOSR_BLOCK; x++)
            range[x] = (uint8_t)picosr_max(range[x], high[x] - low[x]);
    }
    for (int x = 0; x < PICOSR_BLOCK; x++)
        levels[x] = (uint8_t)picosr_net_contrast(range[x]);
}

static int mean_of_two(int a, int b) { return (a + b + 1) >> 1; }

/* A pixel's roughness says how much the deep layers have to do there. It is the furthest that a pixel of its
 * 3x3 window lies from the mean of its own four neighbours, in the first plane, up to 127. */
void picosr_roughness_scalar(const uint8_t *const *taps, int8_t *roughness, int n) {
    for (int x = 0; x < n; x++)
        roughness[x] = 0;
    for (int i = 0; i < 9; i++) {
        const uint8_t *const *tap = taps + picosr_net_head_tap(i);
        const uint8_t *centre = tap[0], *left = tap[-1], *right = tap[1], *up = tap[-5], *down = tap[5];
        for (int x = 0; x < n; x++) {
            const int away =
                mean_of_two(mean_of_two(left[x], right[x]), mean_of_two(up[x], down[x])) - centre[x];
            roughness[x] = (int8_t)picosr_clamp(picosr_max(away, -away), roughness[x], 127);
        }
    }
}

void picosr_head_scalar(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n) {
    for (int at = 0; at < n; at += PICOSR_BLOCK) {
        const int8_t *weight = net->head;
        uint8_t contrast[PICOSR_BLOCK];
        picosr_find_contrast(net, taps, at, contrast);
        for (int c = 0; c < net->channels; c++) {
            uint16_t sums[PICOSR_BLOCK] = {0};
            for (int i = 0; i < net->planes * 9; i++)
                add_multiples(sums, taps[picosr_net_head_tap(i)] + at, 0, *weight++, PICOSR_BLOCK);
            for (int x = 0; x < PICOSR_BLOCK; x++)
                state[c][at + x] =
                    (int8_t)picosr_clamp(scaled(sums[x], net->gains[contrast[x]], 10), -128, 127);
        }
    }
}

void picosr_layer_scalar(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    for (int x = 0; x < n; x++) {
        if (least && state[channels][x] < least)
            continue;
        const int8_t *table = tables;
        int16_t sums[PICOSR_NET_MAX_CHANNELS];
        for (int o = 0; o < channels; o++)
            sums[o] = 0;
        for (int c = 0; c < channels; c++) {
            const int level = picosr_net_level(state[c][x]);
            for (int o = 0; o < channels; o++, table += PICOSR_NET_LEVELS)
                sums[o] = (int16_t)picosr_clamp(sums[o] + table[level], -128, 127);
        }
        for (int o = 0; o < channels; o++) /* The state gains half the sum, rounded half up. */
            state[o][x] = (int8_t)picosr_clamp(state[o][x] + ((sums[o] + 129) >> 1) - 64, -128, 127);
    }
}

void picosr_rough_layer_scalar(const int8_t *tables, const picosr_gathering *gathering, int8_t *const *state,
                               int least, int n, int begins, int ends) {
    (void)begins, (void)ends;
    picosr_layer_scalar(tables, gathering->channels, state, least, n);
}

void picosr_tail_scalar(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state,
                        int16_t *detail, int n) {
    for (int at = 0; at < n; at += PICOSR_BLOCK) {
        const int8_t *weight = net->tail, *skip = net->skip;
        int16_t *out = detail + at;
        uint8_t contrast[PICOSR_BLOCK];
        picosr_find_contrast(net, taps, at, contrast);
        for (int o = 0; o < net->outputs; o++, out += n) {
            uint16_t deep[PICOSR_BLOCK] = {0}, linear[PICOSR_BLOCK] = {0};
            for (int c = 0; c < net->channels; c++)
                add_multiples(deep, (const uint8_t *)state[c] + at, 1, *weight++, PICOSR_BLOCK);
            for (int i = 0; i < net->planes * PICOSR_NET_TAPS; i++)
                add_multiples(linear, taps[i] + at, 0, *skip++, PICOSR_BLOCK);
            for (int x = 0; x < PICOSR_BLOCK; x++) /* The result is at most 2^14 + 2^13. */
                out[x] = (int16_t)(scaled(deep[x], net->losses[contrast[x]], 8) + scaled(linear[x], 1, 2));
        }
    }
}
