#include <cstring>

#include "lut/lut.h"
#include "lut/vector.h"
#include "x86.h"

namespace picosr::lut {
namespace {

using V = __m256i;

inline V load(const void *from) { return _mm256_loadu_si256(static_cast<const V *>(from)); }
inline __m128i load_half(const void *from) { return _mm_loadu_si128(static_cast<const __m128i *>(from)); }
inline V load_twice(const void *from) { return _mm256_broadcastsi128_si256(load_half(from)); }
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

inline void order(V &high, V &low) {
    const V a = high;
    high = _mm256_max_epu16(a, low);
    low = _mm256_min_epu16(a, low);
}

// For each pixel of a run, its walk through a packed table.
struct alignas(32) Walks {
    uint32_t weights[4][kRun]; // a corner's pair of weights, twice over
    uint32_t first[kRun];      // the row of the first corner
    uint16_t steps[2][kRun];   // from there to the second and the third, in the order of `unpacked`
};

// Pixels sit in a vector of words in the order that unpacking to double words puts right.
constexpr int unpacked(int x) { return (x & ~12) | (x & 4) << 1 | (x & 8) >> 1; }

class Locator {
  public:
    explicit Locator(int interval)
        : levels(picosr_lut_levels(interval)), diagonal(levels * levels + levels + 1), one(1 << interval),
          to_top(1 << (16 - interval)) {}

    void operator()(const Window &window, int x, Walks &walks) const {
        const V spread = _mm256_setr_epi8(0, -1, 1, -1, 2, -1, 3, -1, 8, -1, 9, -1, 10, -1, 11, -1, //
                                          4, -1, 5, -1, 6, -1, 7, -1, 12, -1, 13, -1, 14, -1, 15, -1);
        for (int i = 0; i < kRun; i += 16) {
            // Of pixel * 2^(16 - interval), the high word is the cell and the low word the fraction, at its
            // top.
            V cell[4], key[4];
            for (int k = 0; k < 4; k++) {
                const V pixels = _mm256_shuffle_epi8(load_twice(window.pixels[k] + x + i), spread);
                cell[k] = _mm256_mulhi_epu16(pixels, words(to_top));
                key[k] = times(pixels, words(to_top));
            }
            const V row = add(times(add(times(cell[0], words(levels)), cell[1]), words(levels)), cell[2]);
            const V strides = _mm256_set1_epi32(levels * levels * levels << 16 | 1);
            store(walks.first + i, _mm256_madd_epi16(_mm256_unpacklo_epi16(row, cell[3]), strides));
            store(walks.first + i + 8, _mm256_madd_epi16(_mm256_unpackhi_epi16(row, cell[3]), strides));

            key[0] = add(key[0], words(levels * levels));
            key[1] = add(key[1], words(levels));
            key[2] = add(key[2], words(1));
            order(key[0], key[1]), order(key[1], key[2]), order(key[0], key[1]);
            store(walks.steps[0] + i, _mm256_and_si256(key[0], words(511)));
            store(walks.steps[1] + i, subtract(words(diagonal), _mm256_and_si256(key[2], words(511))));

            // The weight left for a corner and those after it: in the high byte, what lies past the step
            // along the fourth axis; in the low byte, the rest.
            const V fourth = _mm256_mulhi_epu16(key[3], words(one));
            V left = add(words(one), times(fourth, words(255)));
            for (int k = 0; k < 4; k++) {
                const V fraction = k < 3 ? _mm256_mulhi_epu16(key[k], words(one)) : words(0);
                const V after =
                    k < 3 ? add(fraction, times(_mm256_min_epu16(fraction, fourth), words(255))) : words(0);
                const V weights = subtract(left, after);
                store(walks.weights[k] + i, _mm256_unpacklo_epi16(weights, weights));
                store(walks.weights[k] + i + 8, _mm256_unpackhi_epi16(weights, weights));
                left = after;
            }
        }
    }

    // The address of one corner of pixel x, in a table whose rows are `Bytes` long.
    template <int Bytes> const int8_t *corner(const int8_t *table, const Walks &walks, int x, int k) const {
        const int8_t *first = table + size_t(walks.first[x]) * Bytes;
        return first + Bytes * size_t(k == 0 ? 0 : k == 3 ? diagonal : walks.steps[k - 1][unpacked(x)]);
    }

  private:
    const int levels, diagonal, one, to_top;
};

inline V repeat_row(const int8_t *row) {
    int64_t bytes;
    std::memcpy(&bytes, row, sizeof bytes);
    return _mm256_set1_epi64x(bytes);
}

// Rows of four pairs, for every other pixel of the eight from x.
template <int Odd> inline V blend_narrow(const int8_t *table, const Locator &at, const Walks &walks, int x) {
    V sum = words(0);
    for (int k = 0; k < 4; k++) {
        const auto row = [&](int i) { return repeat_row(at.corner<8>(table, walks, x + 2 * i + Odd, k)); };
        const V rows = _mm256_blend_epi32(_mm256_blend_epi32(row(0), row(1), 0x0c),
                                          _mm256_blend_epi32(row(2), row(3), 0xc0), 0xf0);
        const __m256 both = _mm256_castsi256_ps(load(walks.weights[k] + x));
        const V weights = _mm256_castps_si256(Odd ? _mm256_movehdup_ps(both) : _mm256_moveldup_ps(both));
        sum = add(sum, _mm256_maddubs_epi16(weights, rows));
    }
    return sum;
}

// A row of sixteen pairs, for pixel x.
inline V blend_wide(const int8_t *table, const Locator &at, const Walks &walks, int x) {
    V sum = words(0);
    for (int k = 0; k < 4; k++)
        sum = add(sum, _mm256_maddubs_epi16(_mm256_set1_epi32(int(walks.weights[k][x])),
                                            load(at.corner<32>(table, walks, x, k))));
    return sum;
}

inline V quarter_turn(V slots) {
    return _mm256_shuffle_epi8(slots,
                               _mm256_setr_epi8(6, 7, 0, 1, 2, 3, 4, 5, 14, 15, 8, 9, 10, 11, 12, 13, //
                                                6, 7, 0, 1, 2, 3, 4, 5, 14, 15, 8, 9, 10, 11, 12, 13));
}

// From four slots of eight pixels, as blend_narrow gives them, to eight pixels of each slot.
inline void store_by_slot(V even, V odd, int16_t *const *out, int x, int count) {
    const V low = _mm256_unpacklo_epi16(even, odd), high = _mm256_unpackhi_epi16(even, odd);
    const V pairs[2] = {_mm256_unpacklo_epi32(low, high), _mm256_unpackhi_epi32(low, high)};
    for (int slot = 0; slot < count; slot++) {
        const V joined = _mm256_permute4x64_epi64(pairs[slot / 2], 0xd8);
        store_half(out[slot] + x,
                   slot % 2 ? _mm256_extracti128_si256(joined, 1) : _mm256_castsi256_si128(joined));
    }
}

template <int Slots>
void sum_turns(const int8_t *table, int interval, const Window *turns, int width, int16_t *out) {
    const Locator locate(interval);
    Walks walks[4];
    for (int x = 0; x < width; x += kRun) {
        for (int k = 0; k < 4; k++)
            locate(turns[k], x, walks[k]);
        for (int i = 0; i < kRun; i += Slots == 16 ? 4 : 8) {
            const auto sum = [&](auto blend, int at) { // Horner's rule, in quarter turns
                V total = blend(table, locate, walks[3], at);
                for (int k = 2; k >= 0; k--)
                    total = add(Slots == 1 ? total : quarter_turn(total), blend(table, locate, walks[k], at));
                return total;
            };
            int16_t *const to = out + (x + i) * Slots;
            if constexpr (Slots == 16) {
                for (int j = 0; j < 4; j++)
                    store(to + 16 * j, sum([](auto &...a) { return blend_wide(a...); }, i + j));
            } else {
                const V even = sum([](auto &...a) { return blend_narrow<0>(a...); }, i);
                const V odd = sum([](auto &...a) { return blend_narrow<1>(a...); }, i);
                if constexpr (Slots == 4) {
                    store_halves(to, to + 16, _mm256_unpacklo_epi64(even, odd));
                    store_halves(to + 8, to + 24, _mm256_unpackhi_epi64(even, odd));
                } else {
                    store_by_slot(even, odd, &to, 0, 1);
                }
            }
        }
    }
}

template <int Slots>
void split_turns(const int8_t *table, int interval, Window window, int width, int16_t *const *rows) {
    const Locator locate(interval);
    int16_t *const out[4] = {rows[0], rows[1], rows[2], rows[3]};
    Walks walks;
    for (int x = 0; x < width; x += kRun) {
        locate(window, x, walks);
        for (int i = 0; i < kRun; i += Slots == 1 ? 8 : 2) {
            if constexpr (Slots == 1) {
                store_by_slot(blend_narrow<0>(table, locate, walks, i),
                              blend_narrow<1>(table, locate, walks, i), out, x + i, 4);
            } else {
                const V a = blend_wide(table, locate, walks, i), b = blend_wide(table, locate, walks, i + 1);
                const int at = (x + i) * 4;
                store_halves(out[0] + at, out[2] + at, _mm256_unpacklo_epi64(a, b));
                store_halves(out[1] + at, out[3] + at, _mm256_unpackhi_epi64(a, b));
            }
        }
    }
}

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

const RowOps avx2{{sum_turns<1>, sum_turns<4>, sum_turns<16>, sum_turns<16>},
                  {split_turns<1>, split_turns<4>},
                  divide,
                  {unfold_pairs, unfold<3>, unfold<4>},
                  interleave};

} // namespace picosr::lut
