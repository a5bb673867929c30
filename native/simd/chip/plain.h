/* Plain C, on the four bytes of a word at once. No carry passes from one byte to the next. */
#define SIGNS UINT32_C(0x80808080)

INLINE Vector add_saturated8(Vector a, Vector b) {
    const Vector unlike = (a ^ b) & SIGNS, sum = ((a & ~SIGNS) + (b & ~SIGNS)) ^ unlike;
    const Vector wrapped = (sum ^ a) & ~unlike & SIGNS;
    if (!wrapped) /* A trained network's sums seldom saturate. */
        return sum;
    const Vector mask = (wrapped << 1) - (wrapped >> 7), limits = ~SIGNS + ((a & SIGNS) >> 7);
    return (sum & ~mask) | (limits & mask);
}

/* Bytes that are 128 too high give a half that is 64 too high. */
INLINE Vector halve8(Vector a) {
    const Vector high = a ^ SIGNS;
    return (high - (high >> 1 & ~SIGNS) + splat8(64)) ^ SIGNS;
}

INLINE void load_row(const int8_t *from, int count, Vector *row) {
#ifdef __GNUC__
    from = __builtin_assume_aligned(from, V);
#endif
    UNROLL(4)
    for (int i = 0; i < count; i++)
        row[i] = load(from + i * V);
}

INLINE void load_columns(const int8_t *from, Vector *columns) {
    UNROLL(4)
    for (int i = 0; i < 4; i++, from++) {
        const int8_t column[V] = {from[0], from[ROW_BYTES], from[2 * ROW_BYTES], from[3 * ROW_BYTES]};
        columns[i] = load(column);
    }
}
