/* A table network's layer for x86 hosts that lack relaxed SIMD. There the strict swizzle costs two more
 * instructions for each look-up, so this kernel uses none. It rearranges the tables, so that one level picks
 * a row of 16 outputs' entries, and sums those rows for each pixel.
 *
 * stages/net/vector.c includes this file. The rows are static, so that a load needs no addition to find
 * them. That is safe in the port alone, whose module runs on one thread. */

enum {
    ROWS_CHANNELS = 32,
    ROWS_GROUPS = ROWS_CHANNELS / V,
    ROWS_TURN = 2,   /* The channels that one turn of the inner loop adds. */
    ROWS_PIXELS = 64 /* Fewer pixels than this do not repay rearranging the tables. */
};

/* [group of 16 channels out][channel in][level] */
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

INLINE void rearrange_tables(const int8_t *tables, int channels) {
    for (int c = 0; c < channels; c++)
        for (int group = 0; group < channels / V; group++, tables += V * PICOSR_NET_LEVELS) {
            Vector quarters[4][4];
            UNROLL(4)
            for (int o = 0; o < V; o += 4) {
                const int8_t *at = tables + o * PICOSR_NET_LEVELS;
                const Vector four[4] = {load(at), load(at + V), load(at + 2 * V), load(at + 3 * V)};
                zip_rows(four, o, quarters);
            }
            UNROLL(4)
            for (int level = 0; level < PICOSR_NET_LEVELS; level += 4)
                zip_columns(quarters, level, entry_rows[group][c] + level);
        }
}

/* Makes four sums: all those of `count` pixels, whose `offsets` are V apart from one channel to the next. V8
 * makes all the loads of a turn before its additions, so a longer turn would spill its registers. */
INLINE void sum_rows(const uint16_t *offsets, int channels, int count, Vector sums[][4], int first) {
    UNROLL(4)
    for (int i = 0; i < 4; i++)
        sums[i / count][first + i % count] = zeros();
    UNROLL(1)
    for (const uint16_t *end = offsets + channels * V; offsets != end; offsets += ROWS_TURN * V) {
        UNROLL(16)
        for (int i = 0; i < 4 * ROWS_TURN; i++) {
            const int p = i % count, group = i % 4 / count;
            const Vector row = load((const char *)entry_rows[group] + offsets[i / 4 * V + p]);
            sums[group][first + p] = add_saturated8(sums[group][first + p], row);
        }
    }
}

INLINE void layer_by_rows(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    rearrange_tables(tables, channels);
    for (int x = 0; x < n; x += V) {
        const Vector rough = least ? wasm_i8x16_ge(load(state[channels] + x), splat8(least)) : splat8(-1);
        if (!wasm_v128_any_true(rough))
            continue;
        uint16_t offsets[ROWS_CHANNELS * V]; /* Of each row in its group: 256 * channel + 16 * level. */
        Vector quarters[ROWS_GROUPS][4][4];
        UNROLL(4)
        for (int c = 0; c < channels; c++) {
            const Vector raised = max8(add_saturated8(load(state[c] + x), splat8(68)), zeros());
            store_wide(offsets + c * V, zip8(shift_left16(and_bits(raised, splat8(0x78)), 1), splat8(c)));
        }
        UNROLL(1)
        for (int p = 0; p < V; p += 4) {
            Vector sums[ROWS_GROUPS][4];
            UNROLL(2)
            for (int first = 0; first < 4; first += 64 / channels)
                sum_rows(offsets + p + first, channels, 64 / channels, sums, first);
            UNROLL(2)
            for (int group = 0; group < channels / V; group++)
                zip_rows(sums[group], p, quarters[group]);
        }
        for (int first = 0; first < channels; first += 4) {
            Vector sums[4];
            zip_columns(quarters[first / V], first % V, sums);
            UNROLL(4)
            for (int o = 0; o < 4; o++) {
                int8_t *at = state[first + o] + x;
                store(at, add_saturated8(load(at), and_bits(halve8(sums[o]), rough)));
            }
        }
    }
}

/* Runs the layer and returns 1, unless the usual kernel is the quicker. */
static int run_port_layer(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    if ((channels != 16 && channels != 32) || n < ROWS_PIXELS || !runs_on_x86())
        return 0;
    if (channels == 16)
        layer_by_rows(tables, 16, state, least, n);
    else
        layer_by_rows(tables, 32, state, least, n);
    return 1;
}
