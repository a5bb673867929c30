/* What AVX2 does in its own way. x86.h has the rest. */
#define X86(instruction) _mm256_##instruction
#define X86_WHOLE(instruction) _mm256_##instruction##_si256

typedef __m256i Vector;
typedef __m256 Floats;
typedef struct {
    Vector low, high;
} Wide;
enum { V = 32, FLOATS = 8, REGISTERS = 16, PIECE = 16 };

INLINE Vector load_table(const void *from) { return _mm256_broadcastsi128_si256(load_lane(from)); }
INLINE Vector load_repeated64(const void *from) { return _mm256_set1_epi64x(load_eight(from)); }
INLINE Vector load_widened(const void *from) { return _mm256_cvtepu8_epi16(load_lane(from)); }
INLINE Vector load_lanes(const uint8_t *from, ptrdiff_t step) {
    return _mm256_set_m128i(load_lane(from + step), load_lane(from));
}
INLINE void store_lanes(void *to, ptrdiff_t step, Vector a) {
    store_lane(to, _mm256_castsi256_si128(a));
    store_lane((uint8_t *)to + step, _mm256_extracti128_si256(a, 1));
}
INLINE Vector load_pieces(const int8_t *from, const int32_t *places) {
    return _mm256_blend_epi32(load_table(from + places[0]), load_table(from + places[1]), 0xf0);
}
INLINE void store_pieces(int8_t *to, const int32_t *places, Vector a) {
    store_lane(to + places[0], _mm256_castsi256_si128(a));
    store_lane(to + places[1], _mm256_extracti128_si256(a, 1));
}
INLINE Vector xor_where(Vector a, Vector b, Vector mask) {
    return _mm256_xor_si256(a, _mm256_and_si256(b, mask));
}
INLINE int count_negative8(Vector a, int given) {
    return trailing_zeros(~(uint64_t)(uint32_t)_mm256_movemask_epi8(a) & UINT64_MAX << given);
}
INLINE Vector unzip64(Vector a) { return _mm256_permute4x64_epi64(a, 0xd8); }
INLINE Wide in_order(Wide a) {
    const Wide halves = {_mm256_permute2x128_si256(a.low, a.high, 0x20),
                         _mm256_permute2x128_si256(a.low, a.high, 0x31)};
    return halves;
}
INLINE void store_distances(int32_t *to, Vector sums) {
    const Vector evens = _mm256_permutevar8x32_epi32(sums, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    store_lane(to, _mm256_castsi256_si128(evens));
}
INLINE Floats as_floats(Vector bits) { return _mm256_castsi256_ps(bits); }
INLINE Vector as_bits(Floats a) { return _mm256_castps_si256(a); }

INLINE Vector gather_lanes(const int8_t *const *from) {
    return _mm256_set_m128i(load_lane(from[1]), load_lane(from[0]));
}
INLINE Vector gather64(const int8_t *const *from) {
    return _mm256_blend_epi32(_mm256_blend_epi32(load_repeated64(from[0]), load_repeated64(from[1]), 0x0c),
                              _mm256_blend_epi32(load_repeated64(from[2]), load_repeated64(from[3]), 0xc0),
                              0xf0);
}
INLINE Vector load_evens32(const void *from) {
    return as_bits(_mm256_moveldup_ps(as_floats(load_two_lanes(from))));
}
INLINE Vector diagonal32(const Vector *a) {
    return _mm256_blend_epi32(_mm256_blend_epi32(a[0], a[1], 0x22), _mm256_blend_epi32(a[2], a[3], 0x88),
                              0xcc);
}
INLINE Vector truncate_floats(Floats a) { return _mm256_cvttps_epi32(a); }
INLINE Vector load_u8_as32(const uint8_t *from) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
}
INLINE Vector load_u16_as32(const uint16_t *from) { return _mm256_cvtepu16_epi32(load_lane(from)); }
