// A layer's products in bytes, for AVX-512 with VNNI. One instruction then weighs four outputs of 16 pixels.
#pragma once

#include "train/net/rounded.h"

namespace picosr::net_train {
namespace {

// Rounds four vectors of floats to bytes, with each position's four side by side. Given their four planes of
// `states`, it zeroes the marked ones.
inline Vector to_bytes(const float *first, int stride, float factor, const int8_t *states = nullptr) {
    static constexpr uint8_t TURN[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const auto one = [&](int i) {
        const Vector whole = rounded(first + i * stride, factor);
        if (!states)
            return whole;
        const Vector marks = and_bits(load_u8_as32((const uint8_t *)states + i * STRIDE), splat32(1));
        return and_bits(whole, _mm512_sub_epi32(marks, splat32(1)));
    };
    const auto two = [&](int i) { return narrow16({one(i), one(i + 1)}); };
    return look_up(narrow8({two(0), two(2)}), load_table(TURN));
}

// Turns 8 groups of 16 pixels into 16 pixels of 8 groups, by three perfect shuffles.
inline void transpose_groups(const Vector *groups, Vector *pixels) {
    const Vector low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0),
                 high = add16(low, splat32(8));
    const auto shuffle = [&](const Vector *from, Vector *to) {
        for (int i = 0; i < 4; i++) {
            to[2 * i] = _mm512_permutex2var_epi32(from[i], low, from[i + 4]);
            to[2 * i + 1] = _mm512_permutex2var_epi32(from[i], high, from[i + 4]);
        }
    };
    Vector once[8], twice[8];
    shuffle(groups, once);
    shuffle(once, twice);
    shuffle(twice, pixels);
}

template <int C> class ByteProducts {
  public:
    static constexpr int GROUPS = C / 4, ROW = (C + 31) / 32;

    // These are one input channel's. For each level, a group has the slopes to four outputs, 128 too high.
    struct Slopes {
        void fill(const float *by_level, int) {
            for (int k = 0; k < GROUPS; k++, by_level += 4 * PICOSR_NET_LEVELS)
                groups[k] = xor_bits(to_bytes(by_level, PICOSR_NET_LEVELS, 1 / unit), splat8(128));
        }
        Vector groups[GROUPS];
        float unit;
    };

    Floats backward(const Slopes *tables, int, const int8_t *state, Plane *gradient, float unit,
                    Eights eights) {
        Floats most[2] = {};
        for (int p = 0; p < PIXELS; p += 16) {
            for (int c = 0; p % 64 == 0 && c < C; c++) {
                const Vector values = load(state + c * STRIDE + p);
                const __mmask64 mask = _mm512_cmplt_epu8_mask(splat8(3), subtract8(values, splat8(126)));
                store(eights[c] + p, eights_of(values));
                store(levels[c], shift_right_u16(eights_of(values), 3));
                std::memcpy(alive[c], &mask, sizeof mask);
            }
            Vector result[8 * ROW] = {}, excess = zeros();
            for (int k = 0; k < GROUPS; k++) {
                result[k] = to_bytes(gradient[4 * k].at + p, sizeof(Plane) / sizeof(float), 1 / unit,
                                     state + 4 * k * STRIDE + p);
                excess = _mm512_dpbusd_epi32(excess, splat8(128), result[k]);
            }
            for (int v = 0; v < ROW; v++)
                transpose_groups(result + 8 * v, (Vector *)by_pixel[v][p]);
            excess = _mm512_sub_epi32(zeros(), excess);
            UNROLL(4)
            for (int c = 0; c < C; c++) {
                const Vector level = load_u8_as32(levels[c] + p % 64);
                Vector through = excess;
                for (int k = 0; k < GROUPS; k++)
                    through = _mm512_dpbusd_epi32(
                        through, _mm512_permutexvar_epi32(level, tables[c].groups[k]), result[k]);
                const Floats sum = _mm512_maskz_fmadd_ps(alive[c][p / 16 % 4], to_floats(through),
                                                         splat_float(unit * tables[c].unit),
                                                         load_floats(gradient[c].at + p));
                most[c % 2] = larger_magnitude(most[c % 2], sum);
                store_floats(gradient[c].at + p, sum);
            }
        }
        return max_floats(most[0], most[1]);
    }

    Vector gradient_of(int pixel, int v) const {
        return _mm512_cvtepi8_epi16(load_two_lanes(by_pixel[v][pixel]));
    }

  private:
    alignas(V) int8_t by_pixel[ROW][PIXELS][32];
    alignas(V) uint8_t levels[C][V];
    __mmask16 alive[C][4];
};

} // namespace
} // namespace picosr::net_train
