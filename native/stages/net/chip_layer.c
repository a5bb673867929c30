/* A layer on a CPU with no byte shuffle. It looks up one pixel at a time, for up to 16 outputs at once. */
#include "simd/chip/chip.h"
#include "stages/net/net.h"

#ifdef PICOSR_CHIP
/* Gives the number of outputs that are summed at once. */
INLINE int group_of(int channels) { return channels % ROW_BYTES ? ROW_BYTES / 2 : ROW_BYTES; }

/* Gives each state's row among the 256 that 16 channels have. Each addition holds the level to one end of its
 * range, and the second leaves the level 16 too high. */
INLINE Vector rows_of(Vector state, int channel) {
    const Vector held = add_saturated8(add_saturated8(state, splat8(68)), splat8(-128));
    return xor_bits(shift_right_u8(held, 3), splat8(channel * PICOSR_NET_LEVELS ^ 16));
}

/* Sums each of V pixels' rows of entries. `rows` is [channels][V], and `out` is [V][ROW_BYTES]. A pixel whose
 * bit is set in `idle` gets zeros. */
INLINE void sum_rows(const int8_t *tables, int channels, const uint8_t *rows, unsigned idle, int8_t *out) {
    const int count = (group_of(channels) + V - 1) / V;
    for (int x = 0; x < V; x++, rows++, out += ROW_BYTES, idle >>= 1) {
        if (HAS_EXITS && idle % 2) {
            UNROLL(4)
            for (int i = 0; i < count; i++)
                store(out + i * V, splat8(0));
            continue;
        }
        Vector sums[ROW_BYTES / V], row[ROW_BYTES / V];
        load_row(tables + rows[0] * channels, count, sums);
        UNROLL(15)
        for (int c = 1; c < channels; c++) {
            IN_ORDER();
            load_row(tables + (c / 16 * 256 + rows[c * V]) * channels, count, row);
            UNROLL(4)
            for (int i = 0; i < count; i++)
                sums[i] = add_saturated8(sums[i], row[i]);
        }
        UNROLL(4)
        for (int i = 0; i < count; i++)
            store(out + i * V, sums[i]);
    }
}

/* A function of its own has every register for its loop. */
NOINLINE void sum_rows_apart(const int8_t *tables, int channels, const uint8_t *rows, unsigned idle,
                             int8_t *out) {
#define SUM_ROWS(planes, known, outputs) \
    if (channels == known) \
        sum_rows(tables, known, rows, idle, out); \
    else
    PICOSR_NETWORKS(SUM_ROWS) return;
}

INLINE void layer_of(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
    for (int at = 0; at < n; at += V) {
        unsigned idle = 0;
        if (HAS_EXITS && least) {
            UNROLL(16)
            for (int x = 0; x < V; x++)
                idle |= (unsigned)(state[channels][at + x] < least) << x;
            if (idle == (1u << V) - 1)
                continue;
        }
        Vector rows[MOST_CHANNELS], sums[V][ROW_BYTES / V];
        UNROLL(16)
        for (int c = 0; c < channels; c++) {
            rows[c] = rows_of(load(state[c] + at), c);
            IN_ORDER();
        }
        for (int first = 0; first < channels; first += group_of(channels)) {
            sum_rows_apart(tables + first, channels, (const uint8_t *)rows, idle, (int8_t *)sums);
            UNROLL(4)
            for (int o = 0; o < group_of(channels); o += 4) {
                Vector columns[4];
                load_columns((const int8_t *)sums + o, columns);
                UNROLL(4)
                for (int i = 0; i < 4; i++) {
                    int8_t *const states = state[first + o + i] + at;
                    store(states, add_saturated8(load(states), halve8(columns[i])));
                }
            }
        }
    }
}

void picosr_layer_chip(const int8_t *tables, int channels, int8_t *const *state, int least, int n) {
#define RUN_LAYER(planes, known, outputs) \
    if (channels == known) \
        layer_of(tables, known, state, least, n); \
    else
    PICOSR_NETWORKS(RUN_LAYER) return;
}
#endif
