/* A table network's layer for x86 hosts that lack relaxed SIMD. There the strict swizzle costs two more
 * instructions for each look-up, so this kernel uses none. It rearranges the tables, so that one level picks
 * a row of 16 outputs' entries, and sums those rows for each pixel.
 *
 * stages/net/vector.c includes this file. The rows are static, so that a load needs no addition to find
 * them. That is safe in the port alone, whose module runs on one thread. */

enum {
    ROWS_CHANNELS = 48,
    ROWS_GROUPS = ROWS_CHANNELS / V,
    ROWS_VECTORS = 4, /* Each step runs on so many vectors in turn, so that none waits for the step before. */
    ROWS_PIXELS = 32  /* Fewer pixels than this do not repay rearranging the tables. */
};

/* [group of 16 channels out][channel in][level ^ 8]. That index is the top four bits of 2 * (state + 4). */
static Vector entry_rows[ROWS_GROUPS][ROWS_CHANNELS][PICOSR_NET_LEVELS];

/* The NaN that a division makes is negative on x86, and positive on Arm, whose strict swizzle is quick. */
INLINE int runs_on_x86(void) {
    volatile float zero = 0;
    return __builtin_signbit(zero / zero) != 0;
}

/* These are the two halves of transposing 16x16 bytes. The first takes rows `first` to `first` + 3. */
INLINE void zip_rows(const Vector *rows, int first, Vector quarters[4][4]) {
    const Wide upper = zip8(rows[0], rows[1]), lower = zip8(rows[2], rows[3]);
    const Wide left = zip16(upper.low, lower.low), right = zip16(upper.high, lower.high);
    quarters[0][first / 4] = left.low, quarters[1][first / 4] = left.high;
    quarters[2][first / 4] = right.low, quarters[3][first / 4] = right.high;
}

/* The second gives columns `first` to `first` + 3. */
INLINE void zip_columns(Vector quarters[4][4], int first, Vector *columns) {
    UNROLL(4)
    for (int i = 0; i < 4; i++)
        columns[i] = quarters[first / 4][i];
    transpose32(columns);
}

/* A last group of 8 channels is filled up with the bytes that follow it, whose sums are not used. */
INLINE void rearrange_tables(const int8_t *tables, int channels, int groups) {
    for (int c = 0; c < channels; c++)
        for (int group = 0; group < groups; group++) {
            Vector quarters[4][4];
            UNROLL(4)
            for (int o = 0; o < V; o += 4) {
                const int8_t *at = tables + (c * channels + group * V + o) * PICOSR_NET_LEVELS;
                const Vector four[4] = {load(at), load(at + V), load(at + 2 * V), load(at + 3 * V)};
                zip_rows(four, o, quarters);
            }
            UNROLL(4)
            for (int level = 0; level < PICOSR_NET_LEVELS; level += 4)
                zip_columns(quarters, level, entry_rows[group][c] + (level ^ 8));
        }
}

/* Makes all the sums of `count` pixels, whose `offsets` are V apart from one channel to the next. V8 makes
 * all the loads of a turn before its additions, so a turn of more than eight would spill its registers. */
INLINE void sum_rows(const uint16_t *offsets, int channels, int groups, Vector sums[][4], int first,
                     int count) {
    const int each = groups * count, turn = 8 / each;
    UNROLL(6)
    for (int i = 0; i < each; i++)
        sums[i / count][first + i % count] = zeros();
    UNROLL(1)
    for (const uint16_t *end = offsets + channels * V; offsets != end; offsets += turn * V) {
        UNROLL(8)
        for (int i = 0; i < each * turn; i++) {
            const int p = i % count, group = i % each / count;
            const Vector row = load((const char *)entry_rows[group] + offsets[i / each * V + p]);
            sums[group][first + p] = add_saturated8(sums[group][first + p], row);
        }
    }
}

/* Runs a layer on the `count` vectors of pixels that begin at `places`. */
INLINE void rows_at(int channels, int groups, int8_t *const *state, int least, const int *places, int count) {
    static uint16_t offsets[ROWS_VECTORS][ROWS_CHANNELS * V]; /* In bytes, within a group of `entry_rows`. */
    static Vector quarters[ROWS_VECTORS][ROWS_GROUPS][4][4];
    for (int v = 0; v < count; v++) {
        Vector channel = zeros();
        const int x = places[v];
        UNROLL(8)
        for (int c = 0; c < channels; c++, channel = subtract8(channel, splat8(-1))) {
            const Vector raised = add_saturated8(load(state[c] + x), splat8(4));
            store_wide(offsets[v] + c * V,
                       zip8(and_bits(add_saturated8(raised, raised), splat8(0xf0)), channel));
        }
    }
    for (int v = 0; v < count; v++)
        UNROLL(4)
    for (int p = 0; p < V; p += 4) {
        const int together = groups == 1 ? 4 : 2;
        Vector sums[ROWS_GROUPS][4];
        UNROLL(2)
        for (int first = 0; first < 4; first += together)
            sum_rows(offsets[v] + p + first, channels, groups, sums, first, together);
        UNROLL(3)
        for (int group = 0; group < groups; group++)
            zip_rows(sums[group], p, quarters[v][group]);
    }
    for (int v = 0; v < count; v++) {
        const int x = places[v];
        const Vector rough = least ? wasm_i8x16_ge(load(state[channels] + x), splat8(least)) : splat8(-1);
        UNROLL(4)
        for (int first = 0; first < channels; first += 4) {
            Vector sums[4];
            zip_columns(quarters[v][first / V], first % V, sums);
            UNROLL(4)
            for (int o = 0; o < 4; o++) {
                int8_t *at = state[first + o] + x;
                store(at, add_saturated8(load(at), and_bits(halve8(sums[o]), rough)));
            }
        }
    }
}

INLINE void layer_by_rows(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    const int groups = (channels + V - 1) / V;
    rearrange_tables(tables, channels, groups);
    for (int x = 0; x < n; x += ROWS_VECTORS * V) {
        int places[ROWS_VECTORS];
        const int end = picosr_clamp(n, x, x + ROWS_VECTORS * V);
        const int count = find_places(least ? state[channels] : NULL, least, x, end, places);
        if (least)
            rows_at(channels, groups, state, least, places, count);
        else /* This copy has no pixels to pass over. */
            rows_at(channels, groups, state, 0, places, count);
    }
}

/* Each width is a function of its own, since V8 allots the registers of a very long function carelessly. */
#define LAYER_BY_ROWS(channels) \
    NOINLINE void layer_by_rows_##channels(const int8_t *tables, int8_t *const *state, int least, int n) { \
        layer_by_rows(tables, channels, state, least, n); \
    }
LAYER_BY_ROWS(16)
LAYER_BY_ROWS(24)
LAYER_BY_ROWS(32)
LAYER_BY_ROWS(40)

/* Runs the layer and returns 1, unless the usual kernel is the quicker. */
static int run_port_layer(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    if (n < ROWS_PIXELS || !runs_on_x86())
        return 0;
    if (channels == 16)
        layer_by_rows_16(tables, state, least, n);
    else if (channels == 24)
        layer_by_rows_24(tables, state, least, n);
    else if (channels == 32)
        layer_by_rows_32(tables, state, least, n);
    else if (channels == 40)
        layer_by_rows_40(tables, state, least, n);
    else
        return 0;
    return 1;
}
