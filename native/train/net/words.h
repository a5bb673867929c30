// A layer's products in 16-bit words, for any instruction set.
#pragma once

#include "train/net/rounded.h"

namespace picosr::net_train {
namespace {

template <int Row> class WordProducts {
  public:
    static constexpr int ROW = Row, WORDS = V / 2;

    // These are one input channel's. Odd outputs' slopes are negated and their products subtracted, because
    // products round halves upwards, and over a batch that bias would outweigh a trained network's gradient.
    struct Slopes {
        void fill(const float *by_level, int channels) {
            for (int o = 0; o < channels; o++)
                for (int i = o * PICOSR_NET_LEVELS; i < (o + 1) * PICOSR_NET_LEVELS; i++)
                    of[i] = int8_t(int(by_level[i] * ((o % 2 ? -1 : 1) / unit) + 128.5f) - 128);
        }
        alignas(16) int8_t of[ROW * WORDS * PICOSR_NET_LEVELS];
        float unit;
    };

    // Turns the gradient of a layer's result into that of its `state`, and returns the largest magnitudes.
    Floats backward(const Slopes *tables, int channels, const int8_t *state, Plane *gradient, float unit,
                    Eights eights) {
        Floats most = splat_float(0);
        for (int p = 0; p < PIXELS; p += SPAN * WORDS) {
            for (int s = 0; s < SPAN; s++)
                round_gradient(gradient, state, channels, p + s * WORDS, FINER / unit, s);
            for (int c = 0; c < channels; c++) {
                const int8_t *values = state + c * STRIDE + p;
                Vector level[SPAN], through[SPAN] = {};
                for (int s = 0; s < SPAN; s += 2)
                    store(eights[c] + p + s * WORDS, eights_of(load(values + s * WORDS)));
                for (int s = 0; s < SPAN;
                     s++) // These look up a slope for each word's high byte, and zero for its low.
                    level[s] =
                        or_bits(shift_left16(load_widened(eights[c] + p + s * WORDS), 5), splat16(0x80));
                for (int o = 0; o < channels; o += 2) {
                    const auto product = [&](int output, int s) {
                        return scale16(
                            look_up(load_table(tables[c].of + output * PICOSR_NET_LEVELS), level[s]),
                            result[output][s]);
                    };
                    for (int s = 0; s < SPAN; s++)
                        through[s] =
                            add_saturated16(through[s], subtract16(product(o, s), product(o + 1, s)));
                }
                const Floats factor = splat_float(128 * unit / FINER * tables[c].unit / 65536);
                UNROLL(4)
                for (int s = 0; s < SPAN; s++) {
                    Floats halves[2];
                    words_to_floats(through[s], halves);
                    const Vector alive = alive_of(values + s * WORDS);
                    const Wide masks = in_order(zip16(alive, alive));
                    for (int h = 0; h < 2; h++) {
                        float *to = gradient[c].at + p + s * WORDS + h * FLOATS;
                        const Vector sum = as_bits(add_product(load_floats(to), halves[h], factor));
                        const Floats kept = as_floats(and_bits(sum, h ? masks.high : masks.low));
                        most = larger_magnitude(most, kept);
                        store_floats(to, kept);
                    }
                }
            }
        }
        return most;
    }

    Vector gradient_of(int pixel, int v) const { return by_pixel[pixel][v]; }

  private:
    // The state's products take gradients FINER times as fine as the tables' sums do, in SPAN vectors of
    // pixels.
    static constexpr int FINER = 32, SPAN = 4;

    static Vector to_words(const float *values, float factor) {
        return unzip64(narrow16({rounded(values, factor), rounded(values + FLOATS, factor)}));
    }

    // Gives a word of ones for each live state. The saturated ones are the bytes 126 to 129.
    static Vector alive_of(const int8_t *states) {
        const Vector distance = and_bits(subtract16(load_widened(states), splat16(126)), splat16(255));
        return shift_right16(subtract16(splat16(3), distance), 15);
    }

    // Rounds a vector of pixels, by channel into `result` and by pixel into `by_pixel`.
    void round_gradient(const Plane *gradient, const int8_t *state, int channels, int p, float factor,
                        int s) {
        for (int first = 0; first < channels; first += 8) {
            Vector words[8];
            for (int i = 0; i < 8; i++) {
                const Vector marks = and_bits(load_widened(state + (first + i) * STRIDE + p), splat16(1));
                const Vector used = subtract16(marks, splat16(1));
                result[first + i][s] = and_bits(to_words(gradient[first + i].at + p, factor), used);
                words[i] = and_bits(to_words(gradient[first + i].at + p, factor / FINER), used);
            }
            for (int round = 0; round < 3;
                 round++) { // Three perfect shuffles transpose each lane's 8x8 words.
                Wide mixed[4];
                for (int i = 0; i < 4; i++)
                    mixed[i] = zip16(words[i], words[i + 4]);
                for (int i = 0; i < 4; i++)
                    words[2 * i] = mixed[i].low, words[2 * i + 1] = mixed[i].high;
            }
            for (int i = 0; i < 8; i++)
                store_lanes((int16_t *)by_pixel[p + i] + first, 8 * sizeof *by_pixel, words[i]);
        }
    }

    Vector result[ROW * WORDS][SPAN], by_pixel[PIXELS][ROW] = {};
};

} // namespace
} // namespace picosr::net_train
