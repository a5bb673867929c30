/* What AVX-512 does in its own way, with the F and BW extensions alone. x86.h has the rest. */
#define X86(instruction) _mm512_##instruction
#define X86_WHOLE(instruction) _mm512_##instruction##_si512

typedef __m512i Vector;
typedef __m512 Floats;
typedef struct {
    Vector low, high;
} Wide;
enum { V = 64, FLOATS = 16, REGISTERS = 32 };

INLINE Vector load_table(const void *from) { return _mm512_maskz_broadcast_i32x4(0xffff, load_lane(from)); }
INLINE Vector load_repeated64(const void *from) { return _mm512_set1_epi64(load_eight(from)); }
INLINE Vector load_widened(const void *from) { return _mm512_cvtepu8_epi16(load_two_lanes(from)); }
INLINE Vector load_lanes(const uint8_t *from, ptrdiff_t step) {
    Vector a = _mm512_inserti32x4(load_table(from), load_lane(from + step), 1);
    a = _mm512_inserti32x4(a, load_lane(from + 2 * step), 2);
    return _mm512_inserti32x4(a, load_lane(from + 3 * step), 3);
}
INLINE void store_lanes(void *to, ptrdiff_t step, Vector a) {
    store_lane(to, _mm512_castsi512_si128(a));
    store_lane((uint8_t *)to + step, _mm512_maskz_extracti32x4_epi32(0xf, a, 1));
    store_lane((uint8_t *)to + 2 * step, _mm512_maskz_extracti32x4_epi32(0xf, a, 2));
    store_lane((uint8_t *)to + 3 * step, _mm512_maskz_extracti32x4_epi32(0xf, a, 3));
}
#ifndef PICOSR_VBMI
enum { PIECE = 16 };
INLINE Vector load_pieces(const int8_t *from, const int32_t *places) {
    Vector a = _mm512_inserti32x4(load_table(from + places[0]), load_lane(from + places[1]), 1);
    a = _mm512_inserti32x4(a, load_lane(from + places[2]), 2);
    return _mm512_inserti32x4(a, load_lane(from + places[3]), 3);
}
INLINE void store_pieces(int8_t *to, const int32_t *places, Vector a) {
    store_lane(to + places[0], _mm512_castsi512_si128(a));
    store_lane(to + places[1], _mm512_maskz_extracti32x4_epi32(0xf, a, 1));
    store_lane(to + places[2], _mm512_maskz_extracti32x4_epi32(0xf, a, 2));
    store_lane(to + places[3], _mm512_maskz_extracti32x4_epi32(0xf, a, 3));
}
#endif
INLINE Vector xor_where(Vector a, Vector b, Vector mask) {
    return _mm512_ternarylogic_epi32(a, b, mask, 0x78);
}
INLINE int count_negative8(Vector a, int given) {
    const uint64_t others = ~(uint64_t)_mm512_movepi8_mask(a) & UINT64_MAX << given;
    return trailing_zeros(others | UINT64_C(1) << 63) + !others;
}
INLINE Vector unzip64(Vector a) {
    return _mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), a);
}
INLINE Wide in_order(Wide a) {
    const Wide halves = {
        _mm512_permutex2var_epi64(a.low, _mm512_set_epi64(11, 10, 3, 2, 9, 8, 1, 0), a.high),
        _mm512_permutex2var_epi64(a.low, _mm512_set_epi64(15, 14, 7, 6, 13, 12, 5, 4), a.high)};
    return halves;
}
INLINE void store_distances(int32_t *to, Vector sums) {
    const Vector evens =
        _mm512_permutexvar_epi32(_mm512_set_epi32(0, 0, 0, 0, 0, 0, 0, 0, 14, 12, 10, 8, 6, 4, 2, 0), sums);
    _mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256(evens));
}
INLINE Floats as_floats(Vector bits) { return _mm512_castsi512_ps(bits); }
INLINE Vector as_bits(Floats a) { return _mm512_castps_si512(a); }
INLINE Vector load_u8_as32(const uint8_t *from) { return _mm512_cvtepu8_epi32(load_lane(from)); }
