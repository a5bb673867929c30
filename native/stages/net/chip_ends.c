/* The roughness, the head and the tail, on Arm's DSP instructions or Helium. */
#include "simd/chip/chip.h"
#include "stages/net/net.h"

#ifdef PICOSR_DSP
enum { MOST_HEAD_TAPS = MOST_PLANES * 9, MOST_SKIP_TAPS = MOST_PLANES * PICOSR_NET_TAPS };
#define PAIRS(taps) (((taps) + 1) / 2)

/* `window` has the taps of the head. */
INLINE Vector contrast_levels(const uint8_t *const *window, int planes, int x) {
    Vector range = splat8(0);
    for (int first = 0; first < planes * 9; first += 9) {
        Vector low = load(window[first] + x), high = low;
        UNROLL(8)
        for (int i = first + 1; i < first + 9; i++) {
            const Vector pixels = load(window[i] + x);
            low = min_u8(low, pixels), high = max_u8(high, pixels);
        }
        range = max_u8(range, subtract8(high, low));
    }
    return min_u8(shift_right_u8(range, 3), add_saturated8(shift_right_u8(range, 5), splat8(8)));
}

void picosr_roughness_chip(const uint8_t *const *taps, int8_t *roughness, int n) {
    for (int x = 0; HAS_EXITS && x < n; x += V) {
        Vector most = splat8(0);
        UNROLL(9)
        for (int i = 0; i < 9; i++) {
            const uint8_t *const *tap = taps + picosr_net_head_tap(i);
            const Vector across = average_u8(load(tap[-1] + x), load(tap[1] + x));
            const Vector mean = average_u8(across, average_u8(load(tap[-5] + x), load(tap[5] + x)));
            most = max_u8(most, distance_u8(mean, load(tap[0] + x)));
        }
        store(roughness + x, min_u8(most, splat8(127)));
    }
}

static void find_window(const uint8_t *const *taps, int planes, const uint8_t **window) {
    for (int i = 0; i < planes * 9; i++)
        window[i] = taps[picosr_net_head_tap(i)];
}

/* Puts the weights of `filters` filters in pairs. An odd last one is paired with zero. */
static void pair_weights(const int8_t *weights, int filters, int taps, Weights *paired) {
    for (; filters--; weights += taps)
        for (int i = 0; i < taps; i += 2)
            *paired++ = two_weights(weights[i], i + 1 < taps ? weights[i + 1] : 0);
}

INLINE void pair_taps(const uint8_t *const *rows, int taps, int x, int is_signed, Pair *pairs) {
    UNROLL(13)
    for (int i = 0; i < taps; i += 2) {
        *pairs++ = pair(rows[i] + x, rows[i + (i + 1 < taps)] + x, is_signed);
        IN_ORDER();
    }
}

INLINE void head_of(const picosr_net *net, int planes, int channels, const uint8_t *const *taps,
                    int8_t *const *state, int n) {
    const uint8_t *window[MOST_HEAD_TAPS];
    Weights weights[MOST_CHANNELS * PAIRS(MOST_HEAD_TAPS)];
    find_window(taps, planes, window);
    pair_weights(net->head, channels, planes * 9, weights);
    for (int x = 0; x < n; x += V) {
        const Wide gains = look_up_wide(net->gains, contrast_levels(window, planes, x), 5);
        Pair pairs[PAIRS(MOST_HEAD_TAPS)];
        pair_taps(window, planes * 9, x, 0, pairs);
        for (int c = 0; c < channels; c++)
            store_scaled(state[c] + x,
                         sum_products(pairs, weights + c * PAIRS(planes * 9), PAIRS(planes * 9)), gains);
    }
}

INLINE void tail_of(const picosr_net *net, int planes, int channels, int outputs, const uint8_t *const *taps,
                    int8_t *const *state, int16_t *detail, int n) {
    const int deep_count = PAIRS(channels), linear_count = PAIRS(planes * PICOSR_NET_TAPS);
    const uint8_t *window[MOST_HEAD_TAPS], *states[MOST_CHANNELS];
    Weights tail[MOST_OUTPUTS * PAIRS(MOST_CHANNELS)], skip[MOST_OUTPUTS * PAIRS(MOST_SKIP_TAPS)];
    const int length = picosr_blocks(n);
    find_window(taps, planes, window);
    for (int c = 0; c < channels; c++)
        states[c] = (const uint8_t *)state[c];
    pair_weights(net->tail, outputs, channels, tail);
    pair_weights(net->skip, outputs, planes * PICOSR_NET_TAPS, skip);
    for (int x = 0; x < n; x += V) {
        const Wide losses = look_up_wide(net->losses, contrast_levels(window, planes, x), 7);
        Pair deep_pairs[PAIRS(MOST_CHANNELS)], linear_pairs[PAIRS(MOST_SKIP_TAPS)];
        pair_taps(states, channels, x, 1, deep_pairs);
        pair_taps(taps, planes * PICOSR_NET_TAPS, x, 0, linear_pairs);
        for (int o = 0; o < outputs; o++) {
            const Wide deep = scale_wide(sum_products(deep_pairs, tail + o * deep_count, deep_count), losses);
            const Wide linear = sum_products(linear_pairs, skip + o * linear_count, linear_count);
            store_wide(detail + o * length + x, add_wide(deep, scale_wide(linear, splat_wide(1 << 13))));
        }
    }
}

/* Each network gets loops of a known length. */
#define IF_SIZES(p, c, o) if (net->planes == p && net->channels == c && net->outputs == o)

void picosr_head_chip(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n) {
#define RUN_HEAD(p, c, o) IF_SIZES(p, c, o) head_of(net, p, c, taps, state, n);
    PICOSR_NETWORKS(RUN_HEAD)
}

void picosr_tail_chip(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state,
                      int16_t *detail, int n) {
#define RUN_TAIL(p, c, o) IF_SIZES(p, c, o) tail_of(net, p, c, o, taps, state, detail, n);
    PICOSR_NETWORKS(RUN_TAIL)
}
#endif
