/* A table network's kernels, on vectors. */
#include "simd/simd.h"
#include "stages/net/net.h"

enum {
    MAX_TAPS = PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS,
    MAX_PLACES = 64,
    CRAMPED = V * REGISTERS < 512,
    LAYER_VECTORS = V == 16 && !CRAMPED ? 4 : 2, /* The vectors of pixels that share a table's load. */
    LAYER_TURNS = CRAMPED ? 1 : 5,   /* WebAssembly runtimes spill the sums of an unrolled loop. */
    LAYER_OUTPUTS = V == 64 ? 8 : 4, /* The channels whose sums stay in registers. */
    HEAD_FILTERS = LAYER_OUTPUTS
};

INLINE Vector levels_of(Vector state) {
    return shift_right_u8(max8(add_saturated8(state, splat8(68)), zeros()), 3);
}

INLINE Vector contrast_at(int planes, const uint8_t *const *taps, int x) {
    Vector range = zeros();
    for (int plane = 0; plane < planes; plane++, taps += PICOSR_NET_TAPS) {
        Vector low = splat8(255), high = zeros();
        UNROLL(9)
        for (int i = 0; i < 9; i++) {
            const Vector pixels = load(taps[picosr_net_head_tap(i)] + x);
            low = min_u8(low, pixels);
            high = max_u8(high, pixels);
        }
        range = max_u8(range, subtract8(high, low));
    }
    return min_u8(shift_right_u8(range, 3), add_saturated8(shift_right_u8(range, 5), splat8(8)));
}

/* Packs `rows` filters of `count` taps, two weights at a time, less the taps that all of them weigh by zero.
 * Moves the other taps to the front of `window`, and returns the number of their pairs. */
static int pack_filters(const int8_t *weights, int rows, int count, const uint8_t **window, Weights *packed) {
    int indices[MAX_TAPS], used = 0;
    for (int i = 0; i < count; i++) {
        int row = 0;
        while (row < rows && !weights[row * count + i])
            row++;
        window[used] = window[i];
        indices[used] = i;
        used += row < rows;
    }
    for (int row = 0; row < rows; row++, weights += count)
        for (int i = 0; i < used; i += 2)
            *packed++ = two_weights(weights[indices[i]], i + 1 < used ? weights[indices[i + 1]] : 0);
    if (used % 2)
        window[used] = window[0];
    return (used + 1) / 2;
}

/* `count` pairs of rows that filters read. A pair is read with the bits of `flip` flipped. Where several
 * groups of filters use the pairs, `kept` holds them, so that they are zipped once. */
typedef struct {
    const uint8_t *const *window;
    int count, flip;
    Pair *kept;
} tap_pairs;

INLINE Pair load_pair(tap_pairs taps, int i, int x) {
    return pair(xor_bits(load(taps.window[2 * i] + x), splat8(taps.flip)),
                xor_bits(load(taps.window[2 * i + 1] + x), splat8(taps.flip)));
}

INLINE void keep_pairs(tap_pairs taps, int x) {
    for (int i = 0; taps.kept && i < taps.count; i++)
        taps.kept[i] = load_pair(taps, i, x);
}

/* Adds `filters` filters, from number `first` on, to `sums`. */
INLINE void add_filters(tap_pairs taps, int x, const Weights *weights, int first, int filters, Wide *sums) {
    for (int i = 0; i < taps.count; i++) {
        const Pair bytes = taps.kept ? taps.kept[i] : load_pair(taps, i, x);
        UNROLL(8)
        for (int o = 0; o < filters; o++) {
            const Wide sum = add_weighted(sums[o], bytes, weights[(first + o) * taps.count + i]);
            sums[o] = wide(settled(sum.low), settled(sum.high));
        }
    }
}

void VERSION(picosr_roughness)(const uint8_t *const *taps, int8_t *roughness, int n) {
    for (int x = 0; x < n; x += V) {
        Vector most = zeros();
        UNROLL(9)
        for (int i = 0; i < 9; i++) {
            const uint8_t *const *tap = taps + picosr_net_head_tap(i);
            const Vector centre = load(tap[0] + x),
                         mean = average_u8(average_u8(load(tap[-1] + x), load(tap[1] + x)),
                                           average_u8(load(tap[-5] + x), load(tap[5] + x)));
            most = max_u8(most, subtract8(max_u8(mean, centre), min_u8(mean, centre)));
        }
        store(roughness + x, min_u8(most, splat8(127)));
    }
}

void VERSION(picosr_head)(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n) {
    const int planes = net->planes, channels = net->channels;
    const uint8_t *window[PICOSR_NET_MAX_PLANES * 9];
    Weights weights[PICOSR_NET_MAX_CHANNELS * PICOSR_NET_MAX_PLANES * 9 / 2];
    for (int i = 0; i < planes * 9; i++)
        window[i] = taps[picosr_net_head_tap(i)];
    const int count = pack_filters(net->head, channels, planes * 9, window, weights);
    const Vector gains = load_table(net->gains);

    for (int x = 0; x < n; x += V) {
        Pair pairs[PICOSR_NET_MAX_PLANES * 9 / 2];
        const tap_pairs pixels = {window, count, 0, HEAD_FILTERS == 8 ? NULL : pairs};
        keep_pairs(pixels, x);
        const Wide gain = widen(look_up(gains, contrast_at(planes, taps, x)), 5);
        for (int c = 0; c < channels; c += HEAD_FILTERS) {
            Wide sums[HEAD_FILTERS];
            UNROLL(8)
            for (int o = 0; o < HEAD_FILTERS; o++)
                sums[o] = wide_zeros();
            add_filters(pixels, x, weights, c, HEAD_FILTERS, sums);
            UNROLL(8)
            for (int o = 0; o < HEAD_FILTERS; o++)
                store(state[c + o] + x, narrow8(scale_wide(sums[o], gain)));
        }
    }
}

/* Looks up one input channel for LAYER_OUTPUTS outputs, and either starts their sums or adds to them. */
INLINE void add_entries(const int8_t *row, const Vector *levels, int count, int starting,
                        Vector sums[][LAYER_VECTORS]) {
    UNROLL(8)
    for (int o = 0; o < LAYER_OUTPUTS; o++) {
        const Vector table = load_table(row + o * PICOSR_NET_LEVELS);
        /* Two shuffles and then two additions share out among a Zen's pipes better than one of each. */
        Vector entries[LAYER_VECTORS];
        UNROLL(4)
        for (int v = 0; v < count; v++)
            entries[v] = settled(look_up(table, levels[v]));
        UNROLL(4)
        for (int v = 0; v < count; v++)
            sums[o][v] = starting ? entries[v] : settled(add_saturated8(sums[o][v], entries[v]));
    }
}

/* Gives a negative byte for each pixel that the layer passes over. */
INLINE Vector passed_over(const int8_t *roughness, int x, int least) {
    return subtract8(load(roughness + x), splat8(least));
}

/* Runs a layer on the `count` vectors of pixels that begin at `places`. */
INLINE void layer_at(const int8_t *tables, int channels, int8_t *const *state, int least, const int *places,
                     int count) {
    Vector levels[PICOSR_NET_MAX_CHANNELS][LAYER_VECTORS], idle[LAYER_VECTORS];
    ptrdiff_t x[LAYER_VECTORS];
    UNROLL(4)
    for (int v = 0; v < count; v++) { /* A level of 128 or more finds zero in every table. */
        x[v] = places[v];
        idle[v] = least ? and_bits(passed_over(state[channels], places[v], least), splat8(128)) : zeros();
    }
    UNROLL(4)
    for (int c = 0; c < channels; c++) {
        const int8_t *at = state[c];
        UNROLL(4)
        for (int v = 0; v < count; v++)
            levels[c][v] = or_bits(levels_of(load(at + x[v])), idle[v]);
    }
    for (int first = 0; first < channels; first += LAYER_OUTPUTS) {
        const int8_t *row = tables + first * PICOSR_NET_LEVELS;
        Vector sums[LAYER_OUTPUTS][LAYER_VECTORS];
        add_entries(row, levels[0], count, 1, sums);
        /* With AVX2, these widths run faster unrolled. */
        const int straight = V == 32 && (channels == 16 || channels == 32) ? channels : 1;
        UNROLL(31)
        for (int c = 1; c < straight; c++)
            add_entries(row + c * channels * PICOSR_NET_LEVELS, levels[c], count, 0, sums);
        UNROLL(LAYER_TURNS)
        for (int c = straight; c < channels; c++)
            add_entries(row + c * channels * PICOSR_NET_LEVELS, levels[c], count, 0, sums);
        UNROLL(8)
        for (int o = 0; o < LAYER_OUTPUTS; o++) {
            int8_t *at = state[first + o];
            UNROLL(4)
            for (int v = 0; v < count; v++)
                store(at + x[v], add_saturated8(load(at + x[v]), halve8(sums[o][v])));
        }
    }
}

/* Lists vectors that cover the rough pixels from `x` to `end`, without overlapping, and returns their number.
 * Each begins at the first rough pixel that is left, which takes a tenth fewer than a fixed grid does. */
INLINE int find_places(const int8_t *roughness, int least, int x, int end, int *places) {
    int count = 0;
    for (int covered = 0; x < end; x += V) {
        const int first = least ? count_negative8(passed_over(roughness, x, least), covered) : 0;
        places[count] = x + first;
        count += first < V;
        covered = first & (V - 1);
    }
    /* The last vector may run past the row's last whole one. It moves back, and pushes those before it back
     * as far as they would overlap. Together they still cover their rough pixels. */
    for (int i = count - 1; i >= 0 && places[i] + V > x; i--) {
        x -= V;
        places[i] = x;
    }
    return count;
}

/* Lists the rough vectors first and then runs them, since a branch for each would be mispredicted. */
INLINE void layer_of(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    for (int x = 0; x < n; x += MAX_PLACES * V) {
        int places[MAX_PLACES], done = 0;
        const int end = picosr_clamp(n, x, x + MAX_PLACES * V);
        const int count = find_places(least ? state[channels] : NULL, least, x, end, places);
        for (; done + LAYER_VECTORS <= count; done += LAYER_VECTORS)
            layer_at(tables, channels, state, least, places + done, LAYER_VECTORS);
        for (; done < count; done++)
            layer_at(tables, channels, state, least, places + done, 1);
    }
}

#ifdef PICOSR_PORT_LAYER
#include <layer.h> /* The WebAssembly port has another kernel for some hosts. */
#endif

/* The shipped widths get loops of a known length. */
void VERSION(picosr_layer)(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
#ifdef PICOSR_PORT_LAYER
    if (run_port_layer(tables, channels, state, least, n))
        return;
#endif
    if (channels == 16)
        layer_of(tables, 16, state, least, n);
    else if (channels == 8)
        layer_of(tables, 8, state, least, n);
    else if (channels == 32)
        layer_of(tables, 32, state, least, n);
    else
        layer_of(tables, channels, state, least, n);
}

/* Makes `group` outputs at a time. States are weighted as unsigned bytes, 128 too high, and `offsets` takes
 * that back. */
INLINE void tail_by(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int16_t *detail,
                    int n, int group, int keeping) {
    const int planes = net->planes, channels = net->channels, outputs = net->outputs;
    const uint8_t *window[MAX_TAPS], *states[PICOSR_NET_MAX_CHANNELS];
    Weights weights[PICOSR_NET_MAX_OUTPUTS * PICOSR_NET_MAX_CHANNELS / 2],
        skip[PICOSR_NET_MAX_OUTPUTS * MAX_TAPS / 2];
    Vector offsets[PICOSR_NET_MAX_OUTPUTS];
    memcpy(window, taps, sizeof *taps * planes * PICOSR_NET_TAPS);
    for (int c = 0; c < channels; c++)
        states[c] = (const uint8_t *)state[c];
    const int deep_count = pack_filters(net->tail, outputs, channels, states, weights);
    const int linear_count = pack_filters(net->skip, outputs, planes * PICOSR_NET_TAPS, window, skip);
    for (int o = 0; o < outputs; o++) {
        int total = 0;
        for (int c = 0; c < channels; c++)
            total += net->tail[o * channels + c];
        offsets[o] = splat16(-128 * total);
    }
    const Vector losses = load_table(net->losses);
    const Wide quarter = wide(splat16(1 << 13), splat16(1 << 13));

    for (int x = 0; x < n; x += V) {
        Pair deep_pairs[PICOSR_NET_MAX_CHANNELS / 2], linear_pairs[MAX_TAPS / 2];
        const tap_pairs deep_taps = {states, deep_count, 128, keeping ? deep_pairs : NULL};
        const tap_pairs linear_taps = {window, linear_count, 0, keeping ? linear_pairs : NULL};
        keep_pairs(deep_taps, x);
        keep_pairs(linear_taps, x);
        const Wide loss = widen(look_up(losses, contrast_at(planes, taps, x)), 7);
        for (int next = 0; next < outputs; next += group) {
            const int first = next + group <= outputs ? next : outputs - group; /* Groups may overlap. */
            Wide deep[5], linear[5];
            UNROLL(5)
            for (int o = 0; o < group; o++)
                deep[o] = wide(offsets[first + o], offsets[first + o]), linear[o] = wide_zeros();
            add_filters(deep_taps, x, weights, first, group, deep);
            add_filters(linear_taps, x, skip, first, group, linear);
            UNROLL(5)
            for (int o = 0; o < group; o++) {
                const Wide a = scale_wide(deep[o], loss), b = scale_wide(linear[o], quarter);
                store_wide(detail + (ptrdiff_t)(first + o) * n + x,
                           wide(add16(a.low, b.low), add16(a.high, b.high)));
            }
        }
    }
}

void VERSION(picosr_tail)(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state,
                          int16_t *detail, int n) {
    if (net->outputs == 4)
        tail_by(net, taps, state, detail, n, 4, 0);
    else if (net->outputs == 2)
        tail_by(net, taps, state, detail, n, 2, 0);
    else if (net->outputs == 5)
        tail_by(net, taps, state, detail, n, 5, 0);
    else if (net->outputs % 4 == 0 || net->outputs > 9)
        tail_by(net, taps, state, detail, n, 4, 1);
    else if (net->outputs % 3 == 0)
        tail_by(net, taps, state, detail, n, 3, 1);
    else
        tail_by(net, taps, state, detail, n, 1, 0);
}
