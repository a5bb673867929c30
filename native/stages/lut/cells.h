/* Vector look-ups in a table of cells. */

/* The four rows of pixels that a pattern reads, each from its own offset. */
typedef struct {
    const uint8_t *pixels[4];
} Window;

/* For each of V pixels, this holds its cell and its walk through it. A walk always ends at corner 15. Quarter
 * j has four bytes for each of pixels 4j to 4j + 3 of every lane. */
typedef struct {
    Vector corners[4], weights[4], last_weight[4];
    uint16_t cell[2][V / 16][8]; /* Pixel x is at [x / 8 % 2][x / 16][x % 8]. */
} CellWalks;

INLINE void order_u8(Vector *high, Vector *low) {
    const Vector a = *high;
    *high = max_u8(a, *low);
    *low = min_u8(a, *low);
}

INLINE void zip_quarters(Vector a, Vector b, Vector c, Vector d, Vector *quarters) {
    const Wide ab = zip8(a, b), cd = zip8(c, d), low = zip16(ab.low, cd.low), high = zip16(ab.high, cd.high);
    quarters[0] = low.low, quarters[1] = low.high, quarters[2] = high.low, quarters[3] = high.high;
}

/* Gives the bit of a corner's number that a key's axis sets. A key's own bit 7 would look up a zero. */
INLINE Vector axis_bit(Vector key, int q) {
    return look_up(splat32(0x01020408), q < 6 && V > 16 ? key : and_bits(key, splat8(3)));
}

INLINE void locate_cells(const Window *window, int x, int q, CellWalks *walks) {
    Vector key[4], nibble[4], f[4]; /* A key is a pixel's fraction above the number of its axis. */
    UNROLL(4)
    for (int k = 0; k < 4; k++) {
        const Vector pixels = load(window->pixels[k] + x);
        const int up = k % 2 ? 0 : 4;
        key[k] = or_bits(and_bits(shift_left16(pixels, 2), splat8(((1 << q) - 1) << 2)), splat8(k));
        nibble[k] = and_bits(shift_right_u16(pixels, q - up), splat8(255 >> q << up));
    }
    const Wide cells = zip8(or_bits(nibble[2], nibble[3]), or_bits(nibble[0], nibble[1]));
    store(walks->cell[0], cells.low);
    store(walks->cell[1], cells.high);

    order_u8(key, key + 1), order_u8(key + 2, key + 3), order_u8(key, key + 2);
    order_u8(key + 1, key + 3), order_u8(key + 1, key + 2);
    const Vector first = axis_bit(key[0], q);
    zip_quarters(zeros(), first, or_bits(first, axis_bit(key[1], q)),
                 xor_bits(axis_bit(key[3], q), splat8(15)), walks->corners);
    UNROLL(4)
    for (int k = 0; k < 4; k++)
        f[k] = shift_right_u8(key[k], 2);
    zip_quarters(subtract8(splat8(1 << q), f[0]), subtract8(f[0], f[1]), subtract8(f[1], f[2]),
                 subtract8(f[2], f[3]), walks->weights);
    zip_quarters(zeros(), zeros(), zeros(), f[3], walks->last_weight);
}

/* Gives two partial sums for each pixel of quarter j. */
INLINE Vector blend_cells(const int8_t *table, const CellWalks *walks, int j) {
    Vector cells[4], picked[4];
    UNROLL(4)
    for (int i = 0; i < 4; i++) {
        const int8_t *from[V / 16];
        UNROLL(2)
        for (int lane = 0; lane < V / 16; lane++)
            from[lane] = table + 16 * (size_t)walks->cell[j / 2][lane][j % 2 * 4 + i];
        cells[i] = gather_lanes(from);
        picked[i] = look_up(cells[i], walks->corners[j]);
    }
    const Vector ends = zip64(zip32(cells[0], cells[1]).high, zip32(cells[2], cells[3]).high).high;
    return add16(dot8(walks->weights[j], diagonal32(picked)), dot8(walks->last_weight[j], ends));
}

INLINE Vector add_neighbours(Vector a, Vector b) {
    return narrow16(wide(dot16(a, splat16(1)), dot16(b, splat16(1))));
}

/* Sums a pattern's four turns. */
INLINE void sum_cells(const int8_t *table, int q, const Window *turns, int width, int16_t *out) {
    CellWalks walks[4];
    for (int x = 0; x < width; x += V) {
        Vector sums[4] = {zeros(), zeros(), zeros(), zeros()};
        for (int k = 0; k < 4; k++)
            locate_cells(turns + k, x, q, walks + k);
        UNROLL(1)
        for (int k = 0; k < 4; k++) {
            UNROLL(4)
            for (int j = 0; j < 4; j++)
                sums[j] = add16(sums[j], blend_cells(table, walks + k, j));
        }
        store_wide(out + x, wide(add_neighbours(sums[0], sums[1]), add_neighbours(sums[2], sums[3])));
    }
}
