#include <arm_neon.h>

#include "lut/vector.h"

namespace picosr::lut {
namespace {

inline void order(uint8x16_t &high, uint8x16_t &low) {
    const uint8x16_t a = high;
    high = vmaxq_u8(a, low);
    low = vminq_u8(a, low);
}

// A key is a pixel's fraction above the number of its axis, so that one sort orders both.
template <int Q> inline uint8x16_t make_key(uint8x16_t pixels, int axis) {
    return vsliq_n_u8(vdupq_n_u8(uint8_t(axis)), vandq_u8(pixels, vdupq_n_u8((1 << Q) - 1)), 2);
}
inline uint8x16_t axis_of(uint8x16_t key) { return vandq_u8(key, vdupq_n_u8(3)); }
inline uint8x16_t fraction_of(uint8x16_t key) { return vshrq_n_u8(key, 2); }

// Tables of cells

// For each of sixteen pixels, its cell and its walk through it. The walk always ends at corner 15.
struct CellWalks {
    uint16_t cell[16];
    uint8_t corners[16][4], weights[16][4], last_weight[16][4];
};

template <int Q> inline void locate_cells(const Window &window, int x, CellWalks &walks) {
    uint8x16_t key[4], cell[4];
    for (int k = 0; k < 4; k++) {
        const uint8x16_t pixels = vld1q_u8(window.pixels[k] + x);
        key[k] = make_key<Q>(pixels, k);
        cell[k] = vshrq_n_u8(pixels, Q);
    }
    vst2q_u8(reinterpret_cast<uint8_t *>(walks.cell),
             (uint8x16x2_t{{vsliq_n_u8(cell[3], cell[2], 4), vsliq_n_u8(cell[1], cell[0], 4)}}));

    order(key[0], key[1]), order(key[2], key[3]), order(key[0], key[2]);
    order(key[1], key[3]), order(key[1], key[2]);
    const auto step = [&](int k) {
        return vqtbl1q_u8(vreinterpretq_u8_u32(vdupq_n_u32(0x01020408)), axis_of(key[k]));
    };
    const auto drop = [&](int k) { return vsubq_u8(fraction_of(key[k - 1]), fraction_of(key[k])); };
    const uint8x16_t zero = vdupq_n_u8(0), first = vsubq_u8(vdupq_n_u8(1 << Q), fraction_of(key[0]));
    vst4q_u8(reinterpret_cast<uint8_t *>(walks.corners),
             (uint8x16x4_t{{zero, step(0), vorrq_u8(step(0), step(1)), veorq_u8(step(3), vdupq_n_u8(15))}}));
    vst4q_u8(reinterpret_cast<uint8_t *>(walks.weights), (uint8x16x4_t{{first, drop(1), drop(2), drop(3)}}));
    vst4q_u8(reinterpret_cast<uint8_t *>(walks.last_weight),
             (uint8x16x4_t{{fraction_of(key[3]), zero, zero, zero}}));
}

inline void multiply_add(int16x8_t *sums, int8x16_t entries, uint8x16_t weights) {
    const int8x16_t factors = vreinterpretq_s8_u8(weights); // at most 64
    sums[0] = vmlal_s8(sums[0], vget_low_s8(entries), vget_low_s8(factors));
    sums[1] = vmlal_high_s8(sums[1], entries, factors);
}

// Adds four partial sums for each of the four pixels from x.
inline void blend_cells(const int8_t *table, const CellWalks &walks, int x, int16x8_t *sums) {
    int8x16x4_t cells;
    for (int i = 0; i < 4; i++)
        cells.val[i] = vld1q_s8(table + 16 * size_t(walks.cell[x + i]));
    constexpr uint8_t starts[16] = {0, 0, 0, 0, 16, 16, 16, 16, 32, 32, 32, 32, 48, 48, 48, 48};
    const auto pick = [&](uint8x16_t corners) {
        return vqtbl4q_s8(cells, vorrq_u8(corners, vld1q_u8(starts)));
    };
    multiply_add(sums, pick(vld1q_u8(walks.corners[x])), vld1q_u8(walks.weights[x]));
    multiply_add(sums, pick(vdupq_n_u8(15)), vld1q_u8(walks.last_weight[x]));
}

template <int Q> void sum_cells(const int8_t *table, const Window *turns, int width, int16_t *out) {
    CellWalks walks[4];
    for (int x = 0; x < width; x += 16) {
        for (int k = 0; k < 4; k++)
            locate_cells<Q>(turns[k], x, walks[k]);
        for (int i = 0; i < 16; i += 8) {
            int16x8_t sums[4] = {};
            for (const CellWalks &turn : walks) {
                blend_cells(table, turn, i, sums);
                blend_cells(table, turn, i + 4, sums + 2);
            }
            vst1q_s16(out + x + i, vpaddq_s16(vpaddq_s16(sums[0], sums[1]), vpaddq_s16(sums[2], sums[3])));
        }
    }
}

// Tables of pairs

// For each of sixteen pixels, its walk through a table.
struct Walks {
    uint16_t weights[4][16]; // a corner's pair of weights
    uint32_t corners[3][16]; // rows; the last corner is a fixed way from the first
};

template <int Q, int Pairs> struct PairTable {
    static constexpr int levels = (256 >> Q) + 1, diagonal = levels * levels + levels + 1;
    const int8_t *rows;

    // `cell` is a corner's place on each axis.
    static void store_rows(const uint8x16_t *cell, uint32_t *to) {
        for (int h = 0; h < 2; h++) {
            const auto half = [&](int k) { return h ? vget_high_u8(cell[k]) : vget_low_u8(cell[k]); };
            const uint16x8_t high = vmlal_u8(vmovl_u8(half(0)), half(3), vdup_n_u8(levels));
            const uint16x8_t low = vmlal_u8(vmovl_u8(half(2)), half(1), vdup_n_u8(levels));
            vst1q_u32(to + 8 * h,
                      vmlal_n_u16(vmovl_u16(vget_low_u16(low)), vget_low_u16(high), levels * levels));
            vst1q_u32(to + 8 * h + 4, vmlal_high_n_u16(vmovl_high_u16(low), high, levels * levels));
        }
    }

    static void locate(const Window &window, int x, Walks &walks) {
        uint8x16_t key[4], cell[4];
        for (int k = 0; k < 4; k++) {
            const uint8x16_t pixels = vld1q_u8(window.pixels[k] + x);
            key[k] = make_key<Q>(pixels, k);
            cell[k] = vshrq_n_u8(pixels, Q);
        }
        order(key[0], key[1]), order(key[1], key[2]), order(key[0], key[1]);

        // The weight left for a corner and those after it, and how much of that lies past the step along the
        // fourth axis.
        uint8x16_t left = vdupq_n_u8(1 << Q), past = fraction_of(key[3]);
        for (int k = 0; k < 4; k++) {
            const uint8x16_t after = k < 3 ? fraction_of(key[k]) : vdupq_n_u8(0),
                             still_past = vminq_u8(after, past);
            const uint8x16_t upper = vsubq_u8(past, still_past);
            vst2q_u8(reinterpret_cast<uint8_t *>(walks.weights[k]),
                     (uint8x16x2_t{{vsubq_u8(vsubq_u8(left, after), upper), upper}}));
            left = after, past = still_past;
        }
        for (int k = 0; k < 3; k++) {
            store_rows(cell, walks.corners[k]);
            for (int axis = 0; axis < 3; axis++) // a true comparison is -1
                cell[axis] = vsubq_u8(cell[axis], vceqq_u8(axis_of(key[k]), vdupq_n_u8(uint8_t(axis))));
        }
    }

    // Eight slots from `index` on, counting through the pixels' slots in order.
    int16x8_t blend(const Walks &walks, int index) const {
        int16x8_t sums[2] = {};
        for (int k = 0; k < 4; k++) {
            const auto row = [&](int x) {
                return rows + 2 * Pairs * (size_t(walks.corners[k % 3][x]) + (k == 3 ? diagonal : 0));
            };
            const int x = index / Pairs;
            if constexpr (Pairs == 4)
                for (int i = 0; i < 2; i++)
                    sums[i] = vmlal_s8(sums[i], vld1_s8(row(x + i)),
                                       vreinterpret_s8_u16(vld1_dup_u16(&walks.weights[k][x + i])));
            else
                multiply_add(sums, vld1q_s8(row(x) + 2 * (index % Pairs)),
                             vreinterpretq_u8_u16(vld1q_dup_u16(&walks.weights[k][x])));
        }
        return vpaddq_s16(sums[0], sums[1]);
    }
};

inline int16x8_t quarter_turn(int16x8_t slots) {
    const uint64x2_t groups = vreinterpretq_u64_s16(slots);
    return vreinterpretq_s16_u64(vsliq_n_u64(vshrq_n_u64(groups, 48), groups, 16));
}

// The sum over the turns goes by Horner's rule.
template <int Q, int Pairs> void sum_pairs(const int8_t *rows, const Window *turns, int width, int16_t *out) {
    const PairTable<Q, Pairs> table{rows};
    Walks walks[4];
    for (int x = 0; x < width; x += 16, out += 16 * Pairs) {
        for (int k = 0; k < 4; k++)
            table.locate(turns[k], x, walks[k]);
        for (int i = 0; i < 16 * Pairs; i += 16) {
            int16x8_t sums[2] = {};
            for (int k = 3; k >= 0; k--)
                for (int h = 0; h < 2; h++)
                    sums[h] = vaddq_s16(quarter_turn(sums[h]), table.blend(walks[k], i + 8 * h));
            vst1q_s16(out + i, sums[0]);
            vst1q_s16(out + i + 8, sums[1]);
        }
    }
}

template <int Q> void split_narrow(const int8_t *rows, Window window, int width, int16_t *const *out) {
    const PairTable<Q, 4> table{rows};
    Walks walks;
    for (int x = 0; x < width; x += 16) {
        table.locate(window, x, walks);
        for (int i = 0; i < 16; i += 8) {
            int16x8_t sums[4];
            for (int j = 0; j < 4; j++)
                sums[j] = table.blend(walks, 4 * i + 8 * j);
            const int16x8x2_t left = vuzpq_s16(sums[0], sums[1]), right = vuzpq_s16(sums[2], sums[3]);
            for (int odd = 0; odd < 2; odd++) {
                vst1q_s16(out[odd] + x + i, vuzp1q_s16(left.val[odd], right.val[odd]));
                vst1q_s16(out[odd + 2] + x + i, vuzp2q_s16(left.val[odd], right.val[odd]));
            }
        }
    }
}

template <int Q> void split_wide(const int8_t *rows, Window window, int width, int16_t *const *out) {
    const PairTable<Q, 16> table{rows};
    Walks walks;
    for (int x = 0; x < width; x += 16) {
        table.locate(window, x, walks);
        for (int i = 0; i < 16; i++) {
            const int16x8_t sums[2] = {table.blend(walks, 16 * i), table.blend(walks, 16 * i + 8)};
            for (int h = 0; h < 2; h++) {
                vst1_s16(out[2 * h] + 4 * (x + i), vget_low_s16(sums[h]));
                vst1_s16(out[2 * h + 1] + 4 * (x + i), vget_high_s16(sums[h]));
            }
        }
    }
}

template <int Q> constexpr LookUps look_ups() {
    return {{sum_cells<Q>, sum_pairs<Q, 4>, sum_pairs<Q, 16>, sum_pairs<Q, 16>},
            {split_narrow<Q>, split_wide<Q>}};
}

// Sums to pixels

void divide(const Terms &given, int length, uint8_t *out) {
    const Terms terms = given;
    const float32x4_t offset = vdupq_n_f32(float(kSnap + terms.bias));
    const float reciprocal = 1.0f / float(terms.divisor);
    const auto rounded = [&](int32x4_t sums) {
        return vmovn_s32(vcvtnq_s32_f32(vfmaq_n_f32(offset, vcvtq_f32_s32(sums), reciprocal)));
    };
    for (int i = 0; i < length; i += 32) {
        int32x4_t low[4] = {}, high[4] = {};
        for (int first = 0; first < terms.count; first += terms.group) {
            int16x8_t sums[4] = {};
            for (int t = first; t < first + terms.group; t++)
                for (int j = 0; j < 4; j++)
                    sums[j] = vaddq_s16(sums[j], vld1q_s16(terms.rows[t] + i + 8 * j));
            for (int j = 0; j < 4; j++) {
                low[j] = vaddw_s16(low[j], vget_low_s16(sums[j]));
                high[j] = vaddw_high_s16(high[j], sums[j]);
            }
        }
        for (int j = 0; j < 4; j++) {
            const int16x8_t pixels = vcombine_s16(rounded(low[j]), rounded(high[j]));
            vst1_u8(out + i + 8 * j, vqmovun_s16(vsubq_s16(pixels, vdupq_n_s16(kSnap))));
        }
    }
}

// One byte shuffle gives a row of the blocks of several pixels.
template <int Scale>
void unfold(const uint8_t *in, const uint8_t *slot_of, int width, uint8_t *out, ptrdiff_t stride) {
    constexpr int pixels = Scale == 2 ? 8 : 4;
    for (int row = 0; row < Scale; row++) {
        uint8_t from[16];
        for (int i = 0; i < 16; i++)
            from[i] = uint8_t(i / Scale * slots(Scale) + slot_of[4 * row + i % Scale]);
        const uint8x16_t picks = vld1q_u8(from);
        for (int x = 0; x < width; x += pixels) {
            const uint8_t *blocks = in + x * slots(Scale);
            vst1q_u8(out + row * stride + x * Scale, Scale == 2 ? vqtbl2q_u8(vld1q_u8_x2(blocks), picks)
                                                                : vqtbl4q_u8(vld1q_u8_x4(blocks), picks));
        }
    }
}

void interleave(const uint8_t *planes, size_t length, uint8_t *out) {
    size_t i = 0;
    for (; i + 16 <= length; i += 16)
        vst3q_u8(out + 3 * i, (uint8x16x3_t{{vld1q_u8(planes + i), vld1q_u8(planes + length + i),
                                             vld1q_u8(planes + 2 * length + i)}}));
    for (; i < length; i++)
        for (size_t c = 0; c < 3; c++)
            out[3 * i + c] = planes[c * length + i];
}

} // namespace

const RowOps neon{
    {look_ups<4>(), look_ups<5>(), look_ups<6>()}, divide, {unfold<2>, unfold<3>, unfold<4>}, interleave};

} // namespace picosr::lut
