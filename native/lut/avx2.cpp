#include <cstring>
#include <initializer_list>

#include "lut/vector.h"
#include "x86.h"

namespace picosr::lut {
namespace {

using V = __m256i;

inline V load(const void *from) { return _mm256_loadu_si256(static_cast<const V *>(from)); }
inline __m128i load_half(const void *from) { return _mm_loadu_si128(static_cast<const __m128i *>(from)); }
inline V load_twice(const void *from) { return _mm256_broadcastsi128_si256(load_half(from)); }
inline V load_four_times(const void *from) {
    int64_t bits;
    std::memcpy(&bits, from, sizeof bits);
    return _mm256_set1_epi64x(bits);
}
inline void store(void *to, V v) { _mm256_storeu_si256(static_cast<V *>(to), v); }
inline void store_half(void *to, __m128i v) { _mm_storeu_si128(static_cast<__m128i *>(to), v); }
inline void store_halves(void *low, void *high, V v) {
    store_half(low, _mm256_castsi256_si128(v));
    store_half(high, _mm256_extracti128_si256(v, 1));
}
inline V words(int value) { return _mm256_set1_epi16(short(value)); }
inline V add(V a, V b) { return _mm256_add_epi16(a, b); }
inline V subtract(V a, V b) { return _mm256_sub_epi16(a, b); }
inline V times(V a, V b) { return _mm256_mullo_epi16(a, b); }

inline V bytes(int value) { return _mm256_set1_epi8(char(value)); }

inline void order_words(V &high, V &low) {
    const V a = high;
    high = _mm256_max_epu16(a, low);
    low = _mm256_min_epu16(a, low);
}

inline void order_bytes(V &high, V &low) {
    const V a = high;
    high = _mm256_max_epu8(a, low);
    low = _mm256_min_epu8(a, low);
}

// Tables of cells

// Four planes of 32 bytes to four bytes a pixel. Quarter j holds four pixels from 4j and four from 16 + 4j.
inline void zip(V a, V b, V c, V d, V *quarters) {
    const V ab[2] = {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)};
    const V cd[2] = {_mm256_unpacklo_epi8(c, d), _mm256_unpackhi_epi8(c, d)};
    for (int h = 0; h < 2; h++) {
        quarters[2 * h] = _mm256_unpacklo_epi16(ab[h], cd[h]);
        quarters[2 * h + 1] = _mm256_unpackhi_epi16(ab[h], cd[h]);
    }
}

// For each pixel of a run, its cell and its walk through it. The walk always ends at corner 15.
struct CellWalks {
    V corners[4], weights[4], last_weight[4]; // by quarter
    uint16_t cell[2][2][8];                   // pixel x at [x / 8 % 2][x / 16][x % 8]
};

template <int Q> inline void locate_cells(const Window &window, int x, CellWalks &walks) {
    V key[4], nibble[4];
    for (int k = 0; k < 4; k++) {
        const V pixels = load(window.pixels[k] + x);
        const V fraction = _mm256_and_si256(_mm256_slli_epi16(pixels, 2), bytes(((1 << Q) - 1) << 2));
        key[k] = _mm256_or_si256(fraction, bytes(k));
        const int up = k % 2 ? 0 : 4;
        nibble[k] = _mm256_and_si256(_mm256_srli_epi16(pixels, Q - up), bytes(255 >> Q << up));
    }
    const V high = _mm256_or_si256(nibble[0], nibble[1]), low = _mm256_or_si256(nibble[2], nibble[3]);
    store(walks.cell[0], _mm256_unpacklo_epi8(low, high));
    store(walks.cell[1], _mm256_unpackhi_epi8(low, high));

    order_bytes(key[0], key[1]), order_bytes(key[2], key[3]), order_bytes(key[0], key[2]);
    order_bytes(key[1], key[3]), order_bytes(key[1], key[2]);
    const auto step = [&](int k) { // bit 7 of a key would make the shuffle give zero
        return _mm256_shuffle_epi8(_mm256_set1_epi32(0x01020408),
                                   Q < 6 ? key[k] : _mm256_and_si256(key[k], bytes(3)));
    };
    const V zero = bytes(0);
    zip(zero, step(0), _mm256_or_si256(step(0), step(1)), _mm256_xor_si256(step(3), bytes(15)),
        walks.corners);
    V f[4];
    for (int k = 0; k < 4; k++)
        f[k] = _mm256_and_si256(_mm256_srli_epi16(key[k], 2), bytes(63));
    zip(_mm256_sub_epi8(bytes(1 << Q), f[0]), _mm256_sub_epi8(f[0], f[1]), _mm256_sub_epi8(f[1], f[2]),
        _mm256_sub_epi8(f[2], f[3]), walks.weights);
    zip(zero, zero, zero, f[3], walks.last_weight);
}

// Two partial sums for each pixel of quarter j.
inline V blend_cells(const int8_t *table, const CellWalks &walks, int j) {
    V cells[4], picked[4];
    for (int i = 0; i < 4; i++) {
        const auto cell = [&](int lane) {
            return load_half(table + 16 * size_t(walks.cell[j / 2][lane][j % 2 * 4 + i]));
        };
        cells[i] = _mm256_inserti128_si256(_mm256_castsi128_si256(cell(0)), cell(1), 1);
        picked[i] = _mm256_shuffle_epi8(cells[i], walks.corners[j]);
    }
    const V walk = _mm256_blend_epi32(_mm256_blend_epi32(picked[0], picked[1], 0x22),
                                      _mm256_blend_epi32(picked[2], picked[3], 0x88), 0xcc);
    const V ends = _mm256_unpackhi_epi64(_mm256_unpackhi_epi32(cells[0], cells[1]),
                                         _mm256_unpackhi_epi32(cells[2], cells[3]));
    return add(_mm256_maddubs_epi16(walks.weights[j], walk),
               _mm256_maddubs_epi16(walks.last_weight[j], ends));
}

template <int Q> void sum_cells(const int8_t *table, const Window *turns, int width, int16_t *out) {
    CellWalks walks[4];
    for (int x = 0; x < width; x += kRun) {
        for (int k = 0; k < 4; k++)
            locate_cells<Q>(turns[k], x, walks[k]);
        V sums[4] = {};
        PICOSR_UNROLL(1)
        for (const CellWalks &turn : walks) {
            PICOSR_UNROLL(4)
            for (int j = 0; j < 4; j++)
                sums[j] = add(sums[j], blend_cells(table, turn, j));
        }
        store_halves(out + x, out + x + 16, _mm256_hadd_epi16(sums[0], sums[1]));
        store_halves(out + x + 8, out + x + 24, _mm256_hadd_epi16(sums[2], sums[3]));
    }
}

// Tables of pairs

// For each pixel of a run, its walk through a table.
struct alignas(32) Walks {
    uint32_t weights[4][kRun]; // a corner's pair of weights, twice over
    uint32_t corners[3][kRun]; // in steps of 8 bytes; the last corner is a fixed way from the first
};

template <int Q, int Pairs> struct PairTable {
    static constexpr int levels = (256 >> Q) + 1, diagonal = levels * levels + levels + 1;
    const int8_t *rows;

    static PICOSR_NOINLINE void locate(const Window &window, int x, Walks &walks) {
        // Pixels go into words in the order that unpacking to double words puts right.
        const V spread = _mm256_setr_epi8(0, -1, 1, -1, 2, -1, 3, -1, 8, -1, 9, -1, 10, -1, 11, -1, //
                                          4, -1, 5, -1, 6, -1, 7, -1, 12, -1, 13, -1, 14, -1, 15, -1);
        for (int i = 0; i < kRun; i += 16) {
            V pixels[4], key[3]; // a key is a fraction above the stride of its axis
            for (int k = 0; k < 4; k++)
                pixels[k] = _mm256_shuffle_epi8(load_twice(window.pixels[k] + x + i), spread);
            V row = words(0);
            for (int k = 0, stride = levels * levels; k < 3; k++, stride /= levels) {
                row = add(times(row, words(levels)), _mm256_srli_epi16(pixels[k], Q));
                key[k] = add(_mm256_slli_epi16(pixels[k], 16 - Q), words(stride));
            }
            order_words(key[0], key[1]), order_words(key[1], key[2]), order_words(key[0], key[1]);

            const V plane = _mm256_srli_epi16(pixels[3], Q);
            const V strides = _mm256_set1_epi32((levels * levels * levels << 16 | 1) * (Pairs / 4));
            const V corners[3] = {row, add(row, _mm256_and_si256(key[0], words(511))),
                                  subtract(add(row, words(diagonal)), _mm256_and_si256(key[2], words(511)))};
            for (int k = 0; k < 3; k++) {
                store(walks.corners[k] + i,
                      _mm256_madd_epi16(_mm256_unpacklo_epi16(corners[k], plane), strides));
                store(walks.corners[k] + i + 8,
                      _mm256_madd_epi16(_mm256_unpackhi_epi16(corners[k], plane), strides));
            }

            // The weight left for a corner and those after it: in the high byte, what lies past the step
            // along the fourth axis; in the low byte, the rest.
            const V fourth = _mm256_and_si256(pixels[3], words((1 << Q) - 1));
            V left[5] = {add(words(1 << Q), times(fourth, words(255)))};
            for (int k = 0; k < 3; k++) {
                const V fraction = _mm256_srli_epi16(key[k], 16 - Q);
                left[k + 1] = add(fraction, times(_mm256_min_epu16(fraction, fourth), words(255)));
            }
            for (int k = 0; k < 4; k++) {
                const V weights = subtract(left[k], left[k + 1]);
                store(walks.weights[k] + i, _mm256_unpacklo_epi16(weights, weights));
                store(walks.weights[k] + i + 8, _mm256_unpackhi_epi16(weights, weights));
            }
        }
    }

    const int8_t *corner(const Walks &walks, int x, int k) const {
        return rows + 8 * size_t(walks.corners[k % 3][x]) + (k == 3 ? 2 * Pairs * diagonal : 0);
    }

    // Rows of four pairs, for every other pixel of the eight from x.
    template <int Odd> V blend_four(const Walks &walks, int x) const {
        V sum = words(0);
        for (const int k : {0, 3, 1, 2}) {
            const auto row = [&](int i) { return load_four_times(corner(walks, x + 2 * i + Odd, k)); };
            const V four = _mm256_blend_epi32(_mm256_blend_epi32(row(0), row(1), 0x0c),
                                              _mm256_blend_epi32(row(2), row(3), 0xc0), 0xf0);
            const __m256 both = _mm256_castsi256_ps(load(walks.weights[k] + x + Odd));
            sum = add(sum, _mm256_maddubs_epi16(_mm256_castps_si256(_mm256_moveldup_ps(both)), four));
        }
        return sum;
    }

    // A row of sixteen pairs, for pixel x.
    V blend_one(const Walks &walks, int x) const {
        V sum = words(0);
        for (int k = 0; k < 4; k++)
            sum = add(sum, _mm256_maddubs_epi16(_mm256_set1_epi32(int(walks.weights[k][x])),
                                                load(corner(walks, x, k))));
        return sum;
    }
};

inline V quarter_turn(V slots) {
    return _mm256_shuffle_epi8(slots,
                               _mm256_setr_epi8(6, 7, 0, 1, 2, 3, 4, 5, 14, 15, 8, 9, 10, 11, 12, 13, //
                                                6, 7, 0, 1, 2, 3, 4, 5, 14, 15, 8, 9, 10, 11, 12, 13));
}

// The sums over the turns go by Horner's rule.
template <int Q> void sum_narrow(const int8_t *rows, const Window *turns, int width, int16_t *out) {
    const PairTable<Q, 4> table{rows};
    Walks walks[4];
    for (int x = 0; x < width; x += kRun, out += 4 * kRun) {
        for (int k = 0; k < 4; k++)
            table.locate(turns[3 - k], x, walks[k]);
        V sums[kRun / 8][2] = {};
        PICOSR_UNROLL(1)
        for (const Walks &turn : walks) {
            PICOSR_UNROLL(4)
            for (int i = 0; i < kRun / 8; i++) {
                sums[i][0] = add(quarter_turn(sums[i][0]), table.template blend_four<0>(turn, 8 * i));
                sums[i][1] = add(quarter_turn(sums[i][1]), table.template blend_four<1>(turn, 8 * i));
            }
        }
        for (int i = 0; i < kRun / 8; i++) {
            store_halves(out + 32 * i, out + 32 * i + 16, _mm256_unpacklo_epi64(sums[i][0], sums[i][1]));
            store_halves(out + 32 * i + 8, out + 32 * i + 24, _mm256_unpackhi_epi64(sums[i][0], sums[i][1]));
        }
    }
}

template <int Q> void sum_wide(const int8_t *rows, const Window *turns, int width, int16_t *out) {
    const PairTable<Q, 16> table{rows};
    Walks walks[4];
    for (int x = 0; x < width; x += kRun) {
        for (int k = 0; k < 4; k++)
            table.locate(turns[k], x, walks[k]);
        for (int i = 0; i < kRun; i++) {
            V sum = table.blend_one(walks[3], i);
            for (int k = 2; k >= 0; k--)
                sum = add(quarter_turn(sum), table.blend_one(walks[k], i));
            store(out + 16 * (x + i), sum);
        }
    }
}

template <int Q> void split_narrow(const int8_t *rows, Window window, int width, int16_t *const *turns) {
    const PairTable<Q, 4> table{rows};
    int16_t *const out[4] = {turns[0], turns[1], turns[2], turns[3]};
    Walks walks;
    for (int x = 0; x < width; x += kRun) {
        table.locate(window, x, walks);
        PICOSR_UNROLL(4)
        for (int i = 0; i < kRun; i += 8) {
            const V even = table.template blend_four<0>(walks, i),
                    odd = table.template blend_four<1>(walks, i);
            const V low = _mm256_unpacklo_epi16(even, odd), high = _mm256_unpackhi_epi16(even, odd);
            store_halves(out[0] + x + i, out[1] + x + i,
                         _mm256_permute4x64_epi64(_mm256_unpacklo_epi32(low, high), 0xd8));
            store_halves(out[2] + x + i, out[3] + x + i,
                         _mm256_permute4x64_epi64(_mm256_unpackhi_epi32(low, high), 0xd8));
        }
    }
}

template <int Q> void split_wide(const int8_t *rows, Window window, int width, int16_t *const *turns) {
    const PairTable<Q, 16> table{rows};
    int16_t *const out[4] = {turns[0], turns[1], turns[2], turns[3]};
    Walks walks;
    for (int x = 0; x < width; x += kRun) {
        table.locate(window, x, walks);
        PICOSR_UNROLL(4)
        for (int i = 0; i < kRun; i += 2) {
            const V a = table.blend_one(walks, i), b = table.blend_one(walks, i + 1);
            const size_t at = 4 * size_t(x + i);
            store_halves(out[0] + at, out[2] + at, _mm256_unpacklo_epi64(a, b));
            store_halves(out[1] + at, out[3] + at, _mm256_unpackhi_epi64(a, b));
        }
    }
}

template <int Q> constexpr LookUps look_ups() {
    return {{sum_cells<Q>, sum_narrow<Q>, sum_wide<Q>, sum_wide<Q>}, {split_narrow<Q>, split_wide<Q>}};
}

// Sums to pixels

void divide(const Terms &given, int length, uint8_t *out) {
    const Terms terms = given;
    const __m256 reciprocal = _mm256_set1_ps(1.0f / float(terms.divisor));
    const __m256 offset = _mm256_set1_ps(float(kSnap + terms.bias));
    const auto rounded = [&](V sums) {
        return _mm256_cvtps_epi32(_mm256_fmadd_ps(_mm256_cvtepi32_ps(sums), reciprocal, offset));
    };
    for (int i = 0; i < length; i += 32) {
        V wide[2][2] = {};
        for (int first = 0; first < terms.count; first += terms.group) {
            V sums[2] = {};
            for (int t = first; t < first + terms.group; t++)
                for (int h = 0; h < 2; h++)
                    sums[h] = add(sums[h], load(terms.rows[t] + i + 16 * h));
            for (int h = 0; h < 2; h++) {
                const V sign = _mm256_srai_epi16(sums[h], 15);
                wide[h][0] = _mm256_add_epi32(wide[h][0], _mm256_unpacklo_epi16(sums[h], sign));
                wide[h][1] = _mm256_add_epi32(wide[h][1], _mm256_unpackhi_epi16(sums[h], sign));
            }
        }
        V pixels[2];
        for (int h = 0; h < 2; h++)
            pixels[h] = subtract(_mm256_packs_epi32(rounded(wide[h][0]), rounded(wide[h][1])), words(kSnap));
        store(out + i, _mm256_permute4x64_epi64(_mm256_packus_epi16(pixels[0], pixels[1]), 0xd8));
    }
}

void unfold_pairs(const uint8_t *in, const uint8_t *slot_of, int width, uint8_t *out, ptrdiff_t stride) {
    uint8_t from[16];
    for (int i = 0; i < 16; i++)
        from[i] = uint8_t(i % 8 / 2 * 4 + slot_of[i / 8 * 4 + i % 2]);
    const V to_rows = load_twice(from);
    for (int x = 0; x < width; x += 8)
        store_halves(out + 2 * x, out + stride + 2 * x,
                     _mm256_permute4x64_epi64(_mm256_shuffle_epi8(load(in + 4 * x), to_rows), 0xd8));
}

template <int Scale>
void unfold(const uint8_t *in, const uint8_t *slot_of, int width, uint8_t *out, ptrdiff_t stride) {
    const __m128i to_block = load_half(slot_of);
    const __m128i three_of_four = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    for (int x = 0; x < width; x += 4) {
        __m128i blocks[4];
        for (int i = 0; i < 4; i++)
            blocks[i] = _mm_shuffle_epi8(load_half(in + 16 * (x + i)), to_block);
        for (int i = 0; i < Scale; i++) {
            const auto two = [&](__m128i a, __m128i b) {
                return i < 2 ? _mm_unpacklo_epi32(a, b) : _mm_unpackhi_epi32(a, b);
            };
            const __m128i left = two(blocks[0], blocks[1]), right = two(blocks[2], blocks[3]);
            const __m128i row = i % 2 ? _mm_unpackhi_epi64(left, right) : _mm_unpacklo_epi64(left, right);
            store_half(out + i * stride + Scale * x, Scale == 3 ? _mm_shuffle_epi8(row, three_of_four) : row);
        }
    }
}

// The compiler vectorises this, given byte shuffles.
void interleave(const uint8_t *__restrict planes, size_t length, uint8_t *__restrict out) {
    for (size_t i = 0; i < length; i++)
        for (size_t c = 0; c < 3; c++)
            out[3 * i + c] = planes[c * length + i];
}

} // namespace

const RowOps avx2{
    {look_ups<4>(), look_ups<5>(), look_ups<6>()}, divide, {unfold_pairs, unfold<3>, unfold<4>}, interleave};

} // namespace picosr::lut
