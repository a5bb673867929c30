/* A table network's kernels, on vectors. */
#include "simd/simd.h"
#include "stages/net/gather.h"

enum {
    MAX_TAPS = PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS,
    MAX_PLACES = 64,
    CRAMPED = V * REGISTERS < 512,
    LAYER_VECTORS = V == 16 && !CRAMPED ? 4 : 2, /* The vectors of pixels that share a table's load. */
    LAYER_TURNS = CRAMPED ? 1 : 5,   /* WebAssembly runtimes spill the sums of an unrolled loop. */
    LAYER_OUTPUTS = V == 64 ? 8 : 4, /* The channels whose sums stay in registers. */
    HEAD_FILTERS = GROUP == 2 && V == 64 ? 8 : 4,
    MOVE_COST = V == 64 && PIECE == 16 ? 14 : 5
};

#define EIGHT(f, i) f((i)), f((i + 1)), f((i + 2)), f((i + 3)), f((i + 4)), f((i + 5)), f((i + 6)), f((i + 7))
#define EACH_BYTE(f) \
    {EIGHT(f, 0),  EIGHT(f, 8),  EIGHT(f, 16), EIGHT(f, 24), \
     EIGHT(f, 32), EIGHT(f, 40), EIGHT(f, 48), EIGHT(f, 56)}
#define PLACE_IN_PIECE(i) i % PIECE
#define LEVEL_OF_TOP_BITS(i) i < 13 ? (i + 17) / 2 : i < 32 ? 15 : i < 49 ? 0 : (i - 47) / 2

/* A state's top six bits decide its level, so a piece of 64 bytes can hold the levels of all states. */
INLINE Vector levels_of(Vector state) {
    static const int8_t levels[64] = EACH_BYTE(LEVEL_OF_TOP_BITS);
    if (PIECE == 64)
        return permute(load(levels), shift_right_u16(state, 2));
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

/* Filters less the taps that all of them weigh by zero, with a group of weights at a time. */
typedef struct {
    int32_t count; /* The number of groups, or 0 before the filters are packed. */
    uint8_t taps[MAX_TAPS];
    GroupWeights weights[]; /* [count][filters] */
} packed_filters;
typedef char packed_filters_fit
    [sizeof(packed_filters) <= PICOSR_FILTERS_HEADER && sizeof(GroupWeights) <= 4 * GROUP ? 1 : -1];

static void pack_filters(const int8_t *weights, int filters, int taps, packed_filters *packed) {
    int used = 0;
    for (int i = 0; i < taps; i++) {
        int filter = 0;
        while (filter < filters && !weights[filter * taps + i])
            filter++;
        packed->taps[used] = (uint8_t)i;
        used += filter < filters;
    }
    packed->count = picosr_max(1, (used + GROUP - 1) / GROUP);
    for (int i = used; i < packed->count * GROUP;
         i++) /* The last group is filled with tap 0, weighed by zero. */
        packed->taps[i] = 0;
    GroupWeights *next = packed->weights;
    for (int first = 0; first < packed->count * GROUP; first += GROUP)
        for (int filter = 0; filter < filters; filter++) {
            int8_t group[GROUP];
            UNROLL(4)
            for (int i = 0; i < GROUP; i++)
                group[i] = (int8_t)(weights[filter * taps + packed->taps[first + i]] & -(first + i < used));
            *next++ = group_weights(group);
        }
}

/* Gives the filters that `memory` holds, which are packed there on the first row. */
INLINE const packed_filters *kept_filters(uint8_t *memory, const int8_t *weights, int filters, int taps) {
    packed_filters *packed = (packed_filters *)memory;
    if (!packed->count)
        pack_filters(weights, filters, taps, packed);
    return packed;
}

/* `count` groups of rows that `filters` filters read, with the bits of `flip` flipped. Where the filters run
 * a few at a time, `kept` holds the groups, so that they are zipped once. */
typedef struct {
    const uint8_t *const *window;
    const GroupWeights *weights; /* [count][filters] */
    int count, filters, flip;
    Group *kept;
} filter_bank;

INLINE Group load_group(filter_bank bank, int i, int x) {
    Vector taps[GROUP];
    UNROLL(4)
    for (int k = 0; k < GROUP; k++)
        taps[k] = xor_bits(load(bank.window[GROUP * i + k] + x), splat8(bank.flip));
    return group_of(taps);
}

INLINE void keep_groups(filter_bank bank, int x) {
    for (int i = 0; bank.kept && i < bank.count; i++)
        bank.kept[i] = load_group(bank, i, x);
}

INLINE void add_groups(filter_bank bank, int i, int x, int first, int filters, Sums *sums) {
    const Group taps = bank.kept ? bank.kept[i] : load_group(bank, i, x);
    UNROLL(8)
    for (int o = 0; o < filters; o++)
        sums[o] = add_group(sums[o], taps, bank.weights[i * bank.filters + first + o]);
}

/* Runs `filters` filters, from number `first` on. Their sums begin at `starts`, or else at zero. */
INLINE void run_filters(filter_bank bank, int x, int first, int filters, const int *starts, Wide *results) {
    Sums sums[8];
    UNROLL(8)
    for (int o = 0; o < filters; o++)
        sums[o] = sums_of(starts ? starts[first + o] : 0);
    add_groups(bank, 0, x, first, filters, sums); /* The compiler leaves out this one's additions to zero. */
    for (int i = 1; i < bank.count; i++)
        add_groups(bank, i, x, first, filters, sums);
    UNROLL(8)
    for (int o = 0; o < filters; o++)
        results[o] = as_words(sums[o]);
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
    const packed_filters *head = kept_filters(net->filters, net->head, channels, planes * 9);
    const int count = head->count;
    for (int i = 0; i < count * GROUP; i++)
        window[i] = taps[picosr_net_head_tap(head->taps[i])];
    const Vector gains = load_table(net->gains);

    for (int x = 0; x < n; x += V) {
        Group groups[PICOSR_NET_MAX_PLANES * 9 / GROUP];
        const filter_bank bank = {
            window, head->weights, count, channels, 0, HEAD_FILTERS == 8 ? NULL : groups};
        keep_groups(bank, x);
        const Wide gain = widen(look_up(gains, contrast_at(planes, taps, x)), 5);
        for (int c = 0; c < channels; c += HEAD_FILTERS) {
            Wide sums[HEAD_FILTERS];
            run_filters(bank, x, c, HEAD_FILTERS, NULL, sums);
            UNROLL(8)
            for (int o = 0; o < HEAD_FILTERS; o++)
                store(state[c + o] + x, narrow8(scale_wide(sums[o], gain)));
        }
    }
}

/* Looks up one input channel for LAYER_OUTPUTS outputs, and either starts their sums or adds to them. */
INLINE void add_entries(const int8_t *row, const Vector *levels, int count, int starting,
                        Vector sums[][LAYER_VECTORS]) {
    Vector indices[LAYER_VECTORS];
    UNROLL(4)
    for (int v = 0; v < count; v++)
        indices[v] = settled(levels[v]);
    UNROLL(8)
    for (int o = 0; o < LAYER_OUTPUTS; o++) {
        const Vector table = load_short_piece(row + o * PICOSR_NET_LEVELS);
        /* Two shuffles and then two additions share out among a Zen's pipes better than one of each. */
        Vector entries[LAYER_VECTORS];
        UNROLL(4)
        for (int v = 0; v < count; v++)
            entries[v] = settled(permute(table, indices[v]));
        UNROLL(4)
        for (int v = 0; v < count; v++)
            sums[o][v] = starting ? entries[v] : settled(add_saturated8(sums[o][v], entries[v]));
    }
}

/* Gives a negative byte for each pixel that the layer passes over. */
INLINE Vector passed_over(const int8_t *roughness, int x, int least) {
    return subtract8(load(roughness + x), splat8(least));
}

/* Gives PAST_SHORT for each negative byte, and zero for the others. */
INLINE Vector idle_marks(Vector passed) {
    if (PIECE == 64)
        return xor_bits(look_up(splat8(PAST_SHORT), passed), splat8(PAST_SHORT));
    return and_bits(passed, splat8(128));
}

/* A pixel that is passed over gets a level that finds zero in every table. */
INLINE void find_levels(int channels, int8_t *const *state, int least, const ptrdiff_t *x, int count,
                        Vector levels[][LAYER_VECTORS]) {
    Vector idle[LAYER_VECTORS];
    UNROLL(4)
    for (int v = 0; v < count; v++)
        idle[v] = least ? idle_marks(passed_over(state[channels], (int)x[v], least)) : zeros();
    UNROLL(1)
    for (int first = 0; first < channels; first += 8) { /* Eights leave no remainder to test for. */
        UNROLL(8)
        for (int i = 0; i < 8; i++) {
            const int8_t *at = state[first + i];
            UNROLL(4)
            for (int v = 0; v < count; v++)
                levels[first + i][v] = or_bits(levels_of(load(at + x[v])), idle[v]);
        }
    }
}

/* Runs a layer on the `count` vectors of pixels that begin at `places`. */
INLINE void layer_at(const int8_t *tables, int channels, int8_t *const *state, int least, const int *places,
                     int count, int known) {
    Vector levels[PICOSR_NET_MAX_CHANNELS][LAYER_VECTORS];
    ptrdiff_t x[LAYER_VECTORS];
    UNROLL(4)
    for (int v = 0; v < count; v++)
        x[v] = places[v];
    if (least)
        find_levels(channels, state, least, x, count, levels);
    else /* This copy has no pixels to mark. */
        find_levels(channels, state, 0, x, count, levels);
    for (int first = 0; first < channels; first += LAYER_OUTPUTS) {
        const int8_t *row = tables + first * PICOSR_NET_LEVELS;
        Vector sums[LAYER_OUTPUTS][LAYER_VECTORS];
        forget(levels);
        add_entries(row, levels[0], count, 1, sums);
        /* On a Zen 5, a lone vector of 32 channels takes a third less time in a loop than unrolled. */
        const int straight = V > 16 && known && !(V == 64 && count == 1 && channels == 32) ? channels : 1;
        UNROLL(39)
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
INLINE void layer_of(const int8_t *tables, int channels, int8_t *const *state, int least, int n, int known) {
    for (int x = 0; x < n; x += MAX_PLACES * V) {
        int places[MAX_PLACES], done = 0;
        const int end = picosr_clamp(n, x, x + MAX_PLACES * V);
        const int count = find_places(least ? state[channels] : NULL, least, x, end, places);
        for (; done + LAYER_VECTORS <= count; done += LAYER_VECTORS)
            layer_at(tables, channels, state, least, places + done, LAYER_VECTORS, known);
        for (; done < count; done++)
            layer_at(tables, channels, state, least, places + done, 1, known);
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
        layer_of(tables, 16, state, least, n, 1);
    else if (channels == 8)
        layer_of(tables, 8, state, least, n, 1);
    else if (channels == 32)
        layer_of(tables, 32, state, least, n, 1);
    else if (channels == 24 && V > 16)
        layer_of(tables, 24, state, least, n, 1);
    else if (channels == 40 && V > 16)
        layer_of(tables, 40, state, least, n, 1);
    else
        layer_of(tables, channels, state, least, n, 0);
}

/* A vector that holds a rough pixel: its column, and where each of its pieces begins when it is gathered. The
 * last place is where they end. */
typedef struct {
    int32_t x, places[V / PIECE + 1];
} rough_vector;

/* A row's rough pixels. `pixels` is negative if the row is not worth gathering. */
typedef struct {
    int32_t pixels, count;
    rough_vector vectors[];
} rough_row;

/* Gives each byte the number of ones in its piece, up to and including itself. */
INLINE Vector running_totals(Vector ones, Vector places) {
    UNROLL(6)
    for (int step = 1; step < PIECE; step *= 2)
        ones = add_saturated8(ones, permute_or_zero(ones, subtract8(places, splat8(step))));
    return ones;
}

/* Gives byte `i` of each piece the place of the first total above `i`, by bisection. */
INLINE Vector places_of_ones(Vector totals, Vector places) {
    Vector found = zeros();
    UNROLL(6)
    for (int step = PIECE / 2; step; step /= 2) {
        const Vector total = permute(totals, or_bits(found, splat8(step - 1)));
        found = or_bits(found, look_up(splat8(step), subtract8(places, total)));
    }
    return found;
}

/* Lists a row's rough vectors, with the indices that gather each one's rough pixels and spread them again. */
static void plan_row(int8_t *roughness, ptrdiff_t stride, int least, int n, rough_row *row) {
    static const int8_t places[64] = EACH_BYTE(PLACE_IN_PIECE);
    int pixels = 0, count = 0;
    memset(roughness + n, 0, (size_t)(picosr_blocks(n) - n));
    for (int x = 0; x < n; x += V) {
        const Vector idle = and_bits(passed_over(roughness, x, least), splat8(128));
        const Vector ones = look_up(splat8(1), idle), totals = running_totals(ones, load(places));
        store(roughness + PICOSR_GATHER_INDICES * stride + x, totals);
        store(roughness + PICOSR_SPREAD_INDICES * stride + x, or_bits(subtract8(totals, ones), idle));
    }
    for (int x = 0; x < n; x += V) {
        int8_t *totals = roughness + PICOSR_GATHER_INDICES * stride + x;
        const int before = pixels;
        row->vectors[count].x = x;
        UNROLL(4)
        for (int piece = 0; piece < V / PIECE; piece++) {
            row->vectors[count].places[piece] = pixels;
            pixels += totals[piece * PIECE + PIECE - 1];
        }
        row->vectors[count].places[V / PIECE] = pixels;
        count += pixels > before;
        const Vector rotated =
            and_bits(subtract8(load(places), splat8(PIECE == 64 ? before : 0)), splat8(63));
        store(totals, places_of_ones(load(totals), rotated));
    }
    row->pixels = pixels, row->count = count;
}

/* Gathers four channels' rough pixels, or else spreads them back to their places. */
INLINE void move_four(const rough_row *row, const int8_t *indices, int8_t *const *state,
                      int8_t *const *gathered, int gathering) {
    int8_t *whole[4], *rough[4]; /* Copies stay in registers, though states are written. */
    Vector last[4];
    UNROLL(4)
    for (int c = 0; c < 4; c++)
        whole[c] = state[c], rough[c] = gathered[c], last[c] = zeros();
    for (const rough_vector *next = row->vectors, *end = next + row->count; next < end; next++) {
        const rough_vector at = *next;
        const Vector index = load(indices + at.x);
        UNROLL(4)
        for (int c = 0; c < 4; c++) {
            if (gathering)
                append_pieces(rough[c], at.places, permute(load(whole[c] + at.x), index), last + c);
            else
                store_permuted(whole[c] + at.x, load_pieces(rough[c], at.places), index);
        }
    }
    UNROLL(4)
    for (int c = 0; c < 4; c++)
        if (gathering && PIECE == 64)
            store(rough[c] + (row->pixels & -V), last[c]);
}

void VERSION(picosr_rough_layer)(const int8_t *tables, const picosr_gathering *gathering,
                                 int8_t *const *state, int least, int n, int begins, int ends) {
    const int channels = gathering->channels, shifting = gathering->shifting;
    const ptrdiff_t stride = gathering->stride;
    int8_t *const roughness = state[channels], *gathered[PICOSR_NET_MAX_CHANNELS];
    rough_row *row = (rough_row *)(roughness + PICOSR_ROUGH_PLACES * stride);
    if (begins) {
        plan_row(roughness, stride, least, n, row);
        /* Moving a channel there and back costs about as much as MOVE_COST of its look-ups. */
        const int64_t layer = channels * (channels + 2), vectors = (row->pixels + V - 1) / V;
        if (row->count && vectors * layer + row->count * (int64_t)shifting * MOVE_COST >= row->count * layer)
            row->pixels = -1;
    }
    if (row->pixels < 0)
        VERSION(picosr_layer)(tables, channels, state, least, n);
    if (row->pixels <= 0)
        return;
    gathered[0] = NULL; /* Else GCC warns that there may be no channels. */
    for (int c = 0; c < shifting; c++)
        gathered[c] = gathering->moving + c * stride;
    for (int c = shifting; c < channels; c++)
        gathered[c] = roughness + (PICOSR_STILL_STATES + c - shifting) * stride;
    for (int c = 0; c < (begins ? channels : shifting); c += 4)
        move_four(row, roughness + PICOSR_GATHER_INDICES * stride, state + c, gathered + c, 1);
    VERSION(picosr_layer)(tables, channels, gathered, 0, row->pixels);
    for (int c = 0; c < (ends ? channels : shifting); c += 4)
        move_four(row, roughness + PICOSR_SPREAD_INDICES * stride, state + c, gathered + c, 0);
}

/* Makes `group` outputs at a time. States are weighted as unsigned bytes, 128 too high, and `offsets` takes
 * that back. */
INLINE void tail_by(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int16_t *detail,
                    int n, int group, int keeping) {
    const int planes = net->planes, channels = net->channels, outputs = net->outputs;
    const uint8_t *window[MAX_TAPS], *states[PICOSR_NET_MAX_CHANNELS];
    uint8_t *const memory = net->filters + PICOSR_FILTERS_SIZE(channels, planes * 9);
    const packed_filters *tail = kept_filters(memory, net->tail, outputs, channels),
                         *skip = kept_filters(memory + PICOSR_FILTERS_SIZE(outputs, channels), net->skip,
                                              outputs, planes * PICOSR_NET_TAPS);
    const int deep_count = tail->count, linear_count = skip->count;
    int offsets[PICOSR_NET_MAX_OUTPUTS];
    for (int i = 0; i < deep_count * GROUP; i++)
        states[i] = (const uint8_t *)state[tail->taps[i]];
    for (int i = 0; i < linear_count * GROUP; i++)
        window[i] = taps[skip->taps[i]];
    for (int o = 0; o < outputs; o++) {
        int total = 0;
        for (int c = 0; c < channels; c++)
            total += net->tail[o * channels + c];
        offsets[o] = -128 * total;
    }
    const Vector losses = load_table(net->losses);
    const Wide quarter = wide(splat16(1 << 13), splat16(1 << 13));

    for (int x = 0; x < n; x += V) {
        Group deep_groups[PICOSR_NET_MAX_CHANNELS / GROUP], linear_groups[MAX_TAPS / GROUP];
        const filter_bank deep_bank = {states,  tail->weights, deep_count,
                                       outputs, 128,           keeping ? deep_groups : NULL};
        const filter_bank linear_bank = {
            window, skip->weights, linear_count, outputs, 0, keeping ? linear_groups : NULL};
        keep_groups(deep_bank, x);
        keep_groups(linear_bank, x);
        const Wide loss = widen(look_up(losses, contrast_at(planes, taps, x)), 7);
        for (int next = 0; next < outputs; next += group) {
            const int first = next + group <= outputs ? next : outputs - group; /* Groups may overlap. */
            Wide deep[5], linear[5];
            run_filters(deep_bank, x, first, group, offsets, deep);
            run_filters(linear_bank, x, first, group, NULL, linear);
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
    else if (net->outputs == 3)
        tail_by(net, taps, state, detail, n, 3, 0);
    else if (net->outputs == 5)
        tail_by(net, taps, state, detail, n, 5, 0);
    else if (net->outputs % 4 == 0 || net->outputs > 9)
        tail_by(net, taps, state, detail, n, 4, 1);
    else if (net->outputs % 3 == 0)
        tail_by(net, taps, state, detail, n, 3, 1);
    else
        tail_by(net, taps, state, detail, n, 1, 0);
}
