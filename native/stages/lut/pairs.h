/* Vector look-ups in a table of pairs, whose rows are narrow (4 pairs) or wide (16 pairs). */

enum { LUT_RUN = 32, WORDS = V / 2, ROW_VECTORS = 32 / V };

/* For each pixel of a run, this holds its walk through a table. The pixels are in the order that zipping
 * leaves. */
typedef struct {
    union {
        uint32_t of[4][LUT_RUN]; /* Each is a corner's pair of weights, twice over. */
        Vector aligned;
    } weights;
    uint32_t corners[3][LUT_RUN]; /* Offsets in units of 8 bytes. The last corner is a fixed distance from the
                                     first. */
} Walks;

typedef struct {
    const int8_t *rows, *opposite; /* The second is as far on as a cell's last corner is from its first. */
} PairTable;

INLINE int diagonal_rows(int q) { return (picosr_lut_levels(q) + 1) * picosr_lut_levels(q) + 1; }

INLINE PairTable pair_table(const int8_t *rows, int q, int pairs) {
    const PairTable table = {rows, rows + 2 * pairs * diagonal_rows(q)};
    return table;
}

/* Turns a pixel of a run into its place among the walks, or back. Zipping two lanes swaps bits 2 and 3. */
INLINE int walk_place(int x) { return V == 16 ? x : (x & ~12) | (x & 4) << 1 | (x & 8) >> 1; }

INLINE void order_u16(Vector *high, Vector *low) {
    const Vector a = *high;
    *high = max_u16(a, *low);
    *low = min_u16(a, *low);
}

INLINE void locate_with(const Window *window, int x, int q, int pairs, Walks *walks) {
    const int levels = picosr_lut_levels(q);
    const Vector strides = splat32((levels * levels * levels << 16 | 1) * (pairs / 4));
    for (int i = 0; i < LUT_RUN; i += WORDS) {
        Vector key[3], row = zeros(); /* A key is a pixel's fraction above the stride of its axis. */
        UNROLL(3)
        for (int k = 0; k < 3; k++) {
            const Vector pixels = load_widened(window->pixels[k] + x + i);
            row = add16(multiply16(row, splat16(levels)), shift_right_u16(pixels, q));
            key[k] = add16(shift_left16(pixels, 16 - q), splat16(k == 0   ? levels * levels
                                                                 : k == 1 ? levels
                                                                          : 1));
        }
        order_u16(key, key + 1), order_u16(key + 1, key + 2), order_u16(key, key + 1);

        const Vector last = load_widened(window->pixels[3] + x + i), plane = shift_right_u16(last, q);
        const Vector corners[3] = {
            row, add16(row, and_bits(key[0], splat16(511))),
            subtract16(add16(row, splat16(diagonal_rows(q))), and_bits(key[2], splat16(511)))};
        UNROLL(3)
        for (int k = 0; k < 3; k++) {
            const Wide places = zip16(corners[k], plane);
            store(walks->corners[k] + i, dot16(places.low, strides));
            store(walks->corners[k] + i + V / 4, dot16(places.high, strides));
        }

        /* `left` is the weight left for a corner and those after it. Its high byte is the part that lies past
         * the step along the fourth axis, and its low byte is the rest. */
        const Vector fourth = and_bits(last, splat16((1 << q) - 1));
        Vector left = add16(splat16(1 << q), multiply16(fourth, splat16(255)));
        UNROLL(4)
        for (int k = 0; k < 4; k++) {
            const Vector fraction = shift_right_u16(key[k % 3], 16 - q);
            const Vector after =
                k == 3 ? zeros() : add16(fraction, multiply16(min_u16(fraction, fourth), splat16(255)));
            const Wide weights = zip16(subtract16(left, after), subtract16(left, after));
            store(walks->weights.of[k] + i, weights.low);
            store(walks->weights.of[k] + i + V / 4, weights.high);
            left = after;
        }
    }
}

/* Out of line, the walks go through memory, which is faster than taking them out of vectors one by one. */
NOINLINE void locate(const Window *window, int x, int q, int pairs, Walks *walks) {
    if (q == 4)
        locate_with(window, x, 4, pairs, walks);
    else
        locate_with(window, x, q, pairs, walks);
}

INLINE const int8_t *corner(PairTable table, const Walks *walks, int place, int k) {
    return (k == 3 ? table.opposite : table.rows) + 8 * (size_t)walks->corners[k % 3][place];
}

/* Blends narrow rows for every other pixel from `place` on. */
INLINE Vector blend_narrow(PairTable table, const Walks *walks, int place) {
    Vector sum = zeros();
    UNROLL(4)
    for (int step = 0; step < 4; step++) {
        const int k = (step + 3) % 4;
        const int8_t *from[V / 8];
        UNROLL(4)
        for (int i = 0; i < V / 8; i++)
            from[i] = corner(table, walks, place + 2 * i, k);
        sum = add16(sum, dot8(load_evens32(walks->weights.of[k] + place), gather64(from)));
    }
    return sum;
}

/* Blends one Vector of a pixel's wide row. */
INLINE Vector blend_wide(PairTable table, const Walks *walks, int place, int part) {
    Vector sum = zeros();
    UNROLL(4)
    for (int k = 0; k < 4; k++)
        sum = add16(sum, dot8(splat32((int32_t)walks->weights.of[k][place]),
                              load(corner(table, walks, place, k) + part * V)));
    return sum;
}

INLINE Vector quarter_turn(Vector slots) {
    static const uint8_t from[16] = {6, 7, 0, 1, 2, 3, 4, 5, 14, 15, 8, 9, 10, 11, 12, 13};
    return look_up(slots, load_table(from));
}

/* The next two functions sum a pattern's four turns, by Horner's rule in quarter turns. */
static void sum_narrow(const int8_t *rows, int q, const Window *turns, int width, int16_t *out) {
    enum { GROUPS = LUT_RUN / (V / 4) };
    const PairTable table = pair_table(rows, q, 4);
    Walks walks[4];
    for (int x = 0; x < width; x += LUT_RUN, out += 4 * LUT_RUN) {
        Vector sums[2 * GROUPS];
        for (int k = 0; k < 4; k++)
            locate(turns + 3 - k, x, q, 4, walks + k);
        UNROLL(16)
        for (int i = 0; i < 2 * GROUPS; i++)
            sums[i] = zeros();
        UNROLL(1)
        for (int k = 0; k < 4; k++) {
            UNROLL(16)
            for (int i = 0; i < 2 * GROUPS; i++)
                sums[i] =
                    add16(quarter_turn(sums[i]), blend_narrow(table, walks + k, i / 2 * (V / 4) + i % 2));
        }
        UNROLL(8)
        for (int i = 0; i < GROUPS; i++) {
            const Wide pixels = zip64(sums[2 * i], sums[2 * i + 1]);
            store_lanes(out + 4 * (i / 2 * WORDS + i % 2 * 4), 64, pixels.low);
            store_lanes(out + 4 * (i / 2 * WORDS + i % 2 * 4 + 2), 64, pixels.high);
        }
    }
}

static void sum_wide(const int8_t *rows, int q, const Window *turns, int width, int16_t *out) {
    const PairTable table = pair_table(rows, q, 16);
    Walks walks[4];
    for (int x = 0; x < width; x += LUT_RUN, out += 16 * LUT_RUN) {
        for (int k = 0; k < 4; k++)
            locate(turns + k, x, q, 16, walks + k);
        UNROLL(8)
        for (int i = 0; i < LUT_RUN * ROW_VECTORS; i++) {
            const int place = i / ROW_VECTORS;
            Vector sum = zeros();
            UNROLL(4)
            for (int k = 3; k >= 0; k--)
                sum = add16(quarter_turn(sum), blend_wide(table, walks + k, place, i % ROW_VECTORS));
            store(out + 16 * walk_place(place) + i % ROW_VECTORS * WORDS, sum);
        }
    }
}

/* The next two functions look up a run of rows that hold four turns side by side, and write each turn to a
 * row of its own.
 */
INLINE void split_narrow(PairTable table, const Walks *walks, int16_t *const *out, ptrdiff_t x) {
    UNROLL(4)
    for (int i = 0; i < LUT_RUN; i += WORDS) {
        const Wide left = zip16(blend_narrow(table, walks, i), blend_narrow(table, walks, i + 1));
        const Wide right =
            zip16(blend_narrow(table, walks, i + V / 4), blend_narrow(table, walks, i + V / 4 + 1));
        Vector sums[4] = {left.low, left.high, right.low, right.high};
        transpose32(sums);
        UNROLL(4)
        for (int k = 0; k < 4; k++)
            store(out[k] + x + i, sums[k]);
    }
}

INLINE void split_wide(PairTable table, const Walks *walks, int16_t *const *out, ptrdiff_t x) {
    UNROLL(32)
    for (int i = 0; i < LUT_RUN * ROW_VECTORS / 2; i++) {
        const int pixel = i / ROW_VECTORS * 2, part = i % ROW_VECTORS, place = walk_place(pixel);
        const Wide two =
            zip64(blend_wide(table, walks, place, part), blend_wide(table, walks, place + 1, part));
        store_lanes(out[2 * part] + 4 * (x + pixel), 2 * (out[2] - out[0]), two.low);
        store_lanes(out[2 * part + 1] + 4 * (x + pixel), 2 * (out[3] - out[1]), two.high);
    }
}
