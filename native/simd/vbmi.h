/* What AVX-512 does better with VBMI and VNNI. simd.h has the same operations for all other CPUs. */
enum { PIECE = 64 };
INLINE Vector load_pieces(const int8_t *from, const int32_t *places) {
    return _mm512_loadu_si512(from + *places);
}
/* A store across two cache lines costs twice as much, so this stores only whole, aligned blocks. */
INLINE void append_pieces(int8_t *to, const int32_t *places, Vector a, Vector *last) {
    const uint64_t from_place = UINT64_MAX << (places[0] & 63),
                   spills = -(uint64_t)((places[0] ^ places[1]) >= V);
    _mm512_storeu_si512(to + (places[0] & -V), _mm512_mask_blend_epi8(from_place, *last, a));
    *last = _mm512_mask_blend_epi8(from_place | spills, *last, a);
}
/* A Zen 5 spends a shuffle on putting 16 bytes in every lane, and none on this. */
INLINE Vector load_short_piece(const void *from) { return _mm512_zextsi128_si512(load_lane(from)); }
INLINE Vector permute(Vector a, Vector indices) { return _mm512_permutexvar_epi8(indices, a); }
INLINE __mmask64 not_negative(Vector a) { return _mm512_cmpge_epi8_mask(a, zeros()); }
INLINE Vector permute_or_zero(Vector a, Vector indices) {
    return _mm512_maskz_permutexvar_epi8(not_negative(indices), indices, a);
}
INLINE void store_permuted(int8_t *to, Vector a, Vector indices) {
    _mm512_mask_storeu_epi8(to, not_negative(indices), permute(a, indices));
}

/* Four taps are weighed at once, in sums of 32 bits. Those of the even and the odd pixels lie apart. */
enum { GROUP = 4 };
typedef struct {
    Vector part[4];
} Group, Sums;
typedef int32_t GroupWeights;
INLINE Vector low_words(Vector a, Vector b) {
    return _mm512_mask_shuffle_epi8(a, 0xcccccccccccccccc, b,
                                    _mm512_set4_epi32(0xd0c0000, 0x9080000, 0x5040000, 0x1000000));
}
INLINE Vector high_words(Vector a, Vector b) {
    return _mm512_mask_shuffle_epi8(b, 0x3333333333333333, a, _mm512_set4_epi32(0xf0e, 0xb0a, 0x706, 0x302));
}
INLINE Group group_of(const Vector *taps) {
    const Vector a = _mm512_unpacklo_epi8(taps[0], taps[1]), b = _mm512_unpacklo_epi8(taps[2], taps[3]),
                 c = _mm512_unpackhi_epi8(taps[0], taps[1]), d = _mm512_unpackhi_epi8(taps[2], taps[3]);
    const Group group = {{low_words(a, b), high_words(a, b), low_words(c, d), high_words(c, d)}};
    return group;
}
INLINE GroupWeights group_weights(const int8_t *weights) {
    GroupWeights all;
    memcpy(&all, weights, sizeof all);
    return all;
}
INLINE Sums sums_of(int start) {
    const Vector each = _mm512_set1_epi32(start);
    const Sums sums = {{each, each, each, each}};
    return sums;
}
INLINE Sums add_group(Sums sums, Group taps, GroupWeights weights) {
    UNROLL(4)
    for (int i = 0; i < 4; i++)
        sums.part[i] = settled(_mm512_dpbusd_epi32(sums.part[i], taps.part[i], _mm512_set1_epi32(weights)));
    return sums;
}
INLINE Wide as_words(Sums sums) {
    const Wide words = {low_words(sums.part[0], sums.part[1]), low_words(sums.part[2], sums.part[3])};
    return words;
}
