// The kernels are plain loops, which the compiler vectorises for each instruction set. None reorders a float
// sum, so all give the same bytes.
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "engine/weave.h"
#include "kernels/mosaic/deep.h"
#include "simd/simd.h"

namespace picosr::mosaic {
namespace {

template <class T> T least(T a, T b) { return b < a ? b : a; }
template <class T> T most(T a, T b) { return b > a ? b : a; }

// Starts to bring values into the cache. A pass over a row is too short for the processor to foresee it.
template <class T> void prefetch([[maybe_unused]] const T *values, [[maybe_unused]] int count) {
#ifdef __GNUC__
    for (int i = 0; i < count; i += 64 / int(sizeof(T)))
        __builtin_prefetch(values + i, 0, 2);
#endif
}

// The colour in the even columns of row `y`, or in the odd ones.
template <class T> int colour_at(const Mosaic<T> &mosaic, int y, int odd) {
    return ((y ^ mosaic.red_row) & 1) + (odd ^ mosaic.red_column);
}

template <class T>
void encode_each(const Mosaic<T> &mosaic, const Coding &coding, uint8_t *__restrict codes) {
    const int width = mosaic.width;
    const float black = coding.black, top = float(ROOTS - 1) * (ROOTS - 1);
    const uint8_t *nearest = coding.nearest;
    std::vector<uint16_t> row(width);
    uint16_t *__restrict roots = row.data();
    for (int y = 0; y < mosaic.height; y++, codes += width) {
        const T *samples = mosaic.samples + ptrdiff_t(y) * width;
        const float even = top / coding.spans[colour_at(mosaic, y, 0)];
        const float odd = top / coding.spans[colour_at(mosaic, y, 1)];
        for (int x = 0; x < width; x++) {
            const float scaled = (samples[x] - black) * (x & 1 ? odd : even);
            roots[x] = uint16_t(int(std::sqrt(least(top, most(0.f, scaled))) + 0.5f));
        }
        for (int x = 0; x < width; x++)
            codes[x] = nearest[roots[x]];
    }
}

// Where whole samples far outnumber their levels, each level is encoded once, at every site of a cell.
void encode_words(const Mosaic<uint16_t> &mosaic, const Coding &coding, uint8_t *__restrict codes) {
    const int top = int(least(65535.f, most(0.f, coding.high))), length = 2 * (top + 1), width = mosaic.width;
    if (ptrdiff_t(mosaic.height) * width < 6 * length)
        return encode_each(mosaic, coding, codes);
    std::vector<uint16_t> levels(2 * length);
    std::vector<uint8_t> table(2 * length);
    for (int i = 0; i < length; i++)
        levels[i] = levels[length + i] = uint16_t(i / 2);
    encode_each<uint16_t>({levels.data(), 2, length, mosaic.red_row, mosaic.red_column}, coding,
                          table.data());
    std::vector<uint16_t> row(width + 1);
    uint16_t *__restrict bounded = row.data();
    for (int y = 0; y < mosaic.height; y++, codes += width) {
        const uint16_t *samples = mosaic.row(y);
        const uint8_t *own = &table[(y & 1) * length];
        for (int x = 0; x < width; x++)
            bounded[x] = least(samples[x], uint16_t(top));
        prefetch(mosaic.row(y + 1), width);
        for (ptrdiff_t x = 0; x + 1 < width; x += 2)
            codes[x] = own[2 * size_t(bounded[x])], codes[x + 1] = own[2 * size_t(bounded[x + 1]) + 1];
        codes[width - 1] = own[2 * bounded[width - 1] + (~width & 1)];
    }
}

// The arithmetic of deepening in floats. A level is what a code stands for, as a share of its colour's span.
template <class T> struct InFloats {
    using Value = float;
    const float *curve;
    float variance, low, high, spans[3];

    InFloats(const Coding &coding, float variance)
        : curve(coding.curve), variance(most(0.f, variance)), low(coding.low), high(coding.high),
          spans{coding.spans[0], coding.spans[1], coding.spans[2]} {}
    static float mean(float a, float b) { return (a + b) * 0.5f; }
    static float mean_of_means(float a, float b) { return mean(a, b); }
    float value(T sample) const { return sample; }
    float level(uint8_t code) const { return curve[code]; }
    float unbiased(float level) const { return level + least(variance, level * 0.5f); }
    T sample(float base, float detail, float span) const {
        const float value = least(high, most(low, base + span * detail));
        if constexpr (std::is_integral_v<T>)
            return T(int(value + 0.5f));
        else
            return value;
    }
};

// The same in words of 15 bits, for samples that leave room in them. A vector holds twice as many. The
// words' scale is set by the codes' range, so that a hot pixel changes no rounding elsewhere. Samples are cut
// off at `top`.
struct InWords {
    using Value = int16_t;
    static constexpr int ONE = 32767;
    uint16_t unit = 1, per_unit, top, knee, slope, terms[4]; // A sample's step is `unit` steps of a word.
    int16_t variance, high, spans[3];

    static float reach(const Coding &coding) {
        return coding.black + most(coding.spans[0], most(coding.spans[1], coding.spans[2]));
    }
    static bool suit(const Coding &coding) { return coding.low == 0 && reach(coding) <= ONE; }

    InWords(const Coding &coding, float variance)
        : knee(uint16_t(coding.knee)), slope(uint16_t(ONE * coding.curve[1] + 0.5f)),
          variance(int16_t(ONE * least(1.f, most(0.f, variance)) + 0.5f)) {
        while (unit < 128 && 2 * unit * reach(coding) <= ONE)
            unit *= 2;
        per_unit = uint16_t(32768 / unit), top = uint16_t(ONE / unit);
        high = int16_t(unit * int(least(coding.high, float(top))));
        for (int i = 0; i < 4; i++)
            terms[i] = uint16_t(ONE * coding.terms[i] + 0.5f);
        for (int colour = 0; colour < 3; colour++)
            spans[colour] = int16_t(unit * coding.spans[colour] + 0.5f);
    }
    static uint16_t times(uint16_t a, uint16_t b) { return uint16_t(uint32_t(a) * b >> 16); }
    // One mean rounds up and the other down, so that a mean of four has no bias.
    static int16_t mean(int16_t a, int16_t b) { return int16_t((uint16_t(a) + uint16_t(b) + 1) >> 1); }
    static int16_t mean_of_means(int16_t a, int16_t b) { return int16_t(uint16_t(a + b) >> 1); }
    int16_t value(uint16_t sample) const { return int16_t(least(sample, top) * unit); }
    int16_t level(uint8_t code) const {
        const uint16_t straight = least(uint16_t(code), knee), t = uint16_t((code - straight) << 8);
        const uint16_t cubic = uint16_t(terms[2] - times(t, terms[3])),
                       square = uint16_t(terms[1] + times(t, cubic));
        const uint16_t sum = uint16_t(straight * slope + times(t, uint16_t(terms[0] + times(t, square))));
        return int16_t(least(sum, uint16_t(ONE)));
    }
    int16_t unbiased(int16_t level) const {
        return int16_t(level + least(least(variance, int16_t(level >> 1)), int16_t(ONE - level)));
    }
    uint16_t sample(int16_t base, int16_t detail, int16_t span) const {
        const int16_t change = int16_t((((detail * span) >> 14) + 1) >> 1);
        const int16_t value = int16_t(base + least(int16_t(high - base), most(int16_t(-base), change)));
        return times(uint16_t(2 * value + unit), per_unit);
    }
};

// Three rows around one, each readable from column -1 to the width.
template <class Value> struct Around {
    const Value *up, *at, *down;
};

// Bilinear interpolation at column `x`, of the colour that shares the row with green, green, and the third.
// Equal samples give themselves back exactly.
template <class Value> struct Colours {
    Value own, green, other;
};
template <class In, class Value> INLINE Colours<Value> interpolate(Around<Value> rows, int x, bool on_green) {
    const Value across = In::mean(rows.at[x - 1], rows.at[x + 1]), down = In::mean(rows.up[x], rows.down[x]);
    const Value corners = In::mean_of_means(In::mean(rows.up[x - 1], rows.up[x + 1]),
                                            In::mean(rows.down[x - 1], rows.down[x + 1]));
    const Value centre = rows.at[x], cross = In::mean_of_means(across, down);
    return {on_green ? across : centre, on_green ? centre : cross, on_green ? down : corners};
}

// Whether codes bend by more than rounding alone would make them, along either axis or, on green, diagonally.
void mark_bends(Ring<uint8_t> &codes, int y, int width, const uint8_t *greens, uint8_t *__restrict bends) {
    const uint8_t *above = codes[y - 2], *up = codes[y - 1], *at = codes[y], *down = codes[y + 1],
                  *below = codes[y + 2];
    for (int x = -1; x <= width; x++) {
        // Whether a + b is over 2 away from twice the centre, in operations on bytes.
        const auto bent = [&](uint8_t a, uint8_t b) {
            const uint8_t upper = uint8_t((a + b + 1) >> 1), lower = uint8_t(upper - ((a ^ b) & 1));
            return uint8_t(uint8_t(most(upper, at[x]) - at[x]) | uint8_t(at[x] - least(lower, at[x]))) > 1;
        };
        const uint8_t diagonally = bent(up[x - 1], down[x + 1]) | bent(up[x + 1], down[x - 1]);
        bends[x] = bent(at[x - 2], at[x + 2]) | bent(above[x], below[x]) | (diagonally & greens[x]);
    }
}

// `answers` and `samples` are planes of red, green and blue. `own` is the colour that shares the row with
// green.
template <class T, class In, class Value>
NOINLINE void deepen_row(const In in, Around<Value> exact, Around<Value> coded, const Value *answers,
                         const uint8_t *busy, const uint8_t *is_green, int own, int width, T *__restrict owns,
                         T *__restrict greens, T *__restrict others) {
    const Value own_span = in.spans[own], other_span = in.spans[2 - own];
    const Value *own_answers = answers + own * width, *other_answers = answers + (2 - own) * width;
    for (int x = 0; x < width; x++) {
        const auto smooth = interpolate<In>(exact, x, is_green[x]),
                   seen = interpolate<In>(coded, x, is_green[x]);
        const Value weight = busy[x];
        owns[x] = in.sample(smooth.own, Value(weight * (own_answers[x] - seen.own)), own_span);
        greens[x] = in.sample(smooth.green, Value(weight * (answers[width + x] - seen.green)), in.spans[1]);
        others[x] = in.sample(smooth.other, Value(weight * (other_answers[x] - seen.other)), other_span);
    }
}

template <class In>
NOINLINE void decode(const In in, const uint8_t *codes, int count, bool unbiases,
                     typename In::Value *__restrict levels) {
    for (int i = 0; i < count; i++)
        levels[i] = in.level(codes[i]);
    if (unbiases)
        for (int i = 0; i < count; i++)
            levels[i] = in.unbiased(levels[i]);
}

template <class T> NOINLINE void weave(const T *planes, ptrdiff_t width, T *__restrict pixels) {
    for (ptrdiff_t x = 0; x < width; x++)
        pixels[3 * x] = planes[x], pixels[3 * x + 1] = planes[width + x],
                   pixels[3 * x + 2] = planes[2 * width + x];
}

template <class T, class In>
void deepen_in(const In in, const Mosaic<T> &mosaic, const uint8_t *all_codes, bool smooth, int start,
               int stop, T *out) {
    using Value = typename In::Value;
    const int width = mosaic.width;
    const Mosaic<uint8_t> code_mosaic{all_codes, mosaic.height, width, mosaic.red_row, mosaic.red_column};
    Ring<Value, 4> exact(width), coded(width);
    Ring<uint8_t> codes(width);
    Ring<uint8_t, 4> bends(width);
    std::vector<uint8_t> weights(width, 1), answer_codes(3 * size_t(width));
    uint8_t *const answer[3] = {&answer_codes[0], &answer_codes[width], &answer_codes[2 * size_t(width)]};
    std::vector<Value> answers(3 * size_t(width));
    std::vector<uint8_t> odds(width + 4); // From one of two offsets, this marks a row's green columns.
    for (size_t x = 0; x < odds.size(); x++)
        odds[x] = x & 1;
    const auto greens = [&](int y) { return &odds[2 + (colour_at(mosaic, y, 0) == 1)]; };
    std::vector<T> planes(3 * size_t(width));
    uint8_t *__restrict busy = weights.data();

    for (int y = start - 6; y < stop; y++) {
        codes.load(code_mosaic, y + 3);
        if (y < start - 2)
            continue;
        const T *given = mosaic.row(y + 1);
        Value *__restrict values = exact[y + 1];
        for (int x = 0; x < width; x++)
            values[x] = in.value(given[x]);
        values[-1] = values[1], values[width] = values[width - 2];
        prefetch(mosaic.row(y + 2), width);
        decode(in, codes[y + 1] - 1, width + 2, false, coded[y + 1] - 1);
        if (smooth)
            mark_bends(codes, y + 1, width, greens(y + 1), bends[y + 1]);
        if (y < start)
            continue;
        const T *next = y + 1 < stop ? out + 3 * width : out;
        prefetch(next, width);
        if (smooth) {
            const uint8_t *up = bends[y - 1], *at = bends[y], *down = bends[y + 1];
            const auto column = [&](int x) { return up[x] | at[x] | down[x]; };
            for (int x = 0; x < width; x++)
                busy[x] = uint8_t(column(x - 1) | column(x) | column(x + 1));
        }
        const int own = 2 * ((y ^ mosaic.red_row) & 1);
        T *const samples = planes.data();
        VERSION(picosr_unweave)({reinterpret_cast<uint8_t *>(out), 3, 1, 3, width}, answer);
        prefetch(next + width, width);
        decode(in, answer[0], 3 * width, !smooth, answers.data());
        prefetch(next + 2 * width, width), prefetch(code_mosaic.row(y + 4), width);
        deepen_row<T, In, Value>(in, {exact[y - 1], exact[y], exact[y + 1]},
                                 {coded[y - 1], coded[y], coded[y + 1]}, answers.data(), busy, greens(y), own,
                                 width, samples + own * width, samples + width, samples + (2 - own) * width);
        weave(samples, width, out);
        out += 3 * width;
    }
}

// Interpolates what the samples have above `top`, and adds it to the rows beside them.
void add_excess(const Mosaic<uint16_t> &mosaic, uint16_t top, float high, int start, int stop,
                uint16_t *out) {
    const int width = mosaic.width;
    Ring<float, 4> excess(width);
    for (int y = start - 2, until = y; y < stop; y++) {
        const uint16_t *next = mosaic.row(y + 1);
        uint16_t peak = 0;
        for (int x = 0; x < width; x++)
            peak = most(peak, next[x]);
        until = peak > top ? y + 3 : until;
        if (y < start || y >= until)
            continue;
        for (int row = y - 1; row <= y + 1; row++) {
            excess.load(mosaic, row);
            for (float *value = excess[row] - 1; value <= excess[row] + width; value++)
                *value = most(0.f, *value - top);
        }
        const Around<float> rows{excess[y - 1], excess[y], excess[y + 1]};
        const int own = 2 * ((y ^ mosaic.red_row) & 1);
        uint16_t *pixel = out + 3 * ptrdiff_t(y - start) * width;
        for (int x = 0; x < width; x++, pixel += 3) {
            const auto more = interpolate<InFloats<float>>(rows, x, colour_at(mosaic, y, x & 1) == 1);
            const auto add = [&](uint16_t &sample, float a) {
                sample = uint16_t(least(high, sample + a + 0.5f));
            };
            add(pixel[own], more.own), add(pixel[1], more.green), add(pixel[2 - own], more.other);
        }
    }
}

template <class T>
void deepen(const Mosaic<T> &mosaic, const uint8_t *codes, const Coding &coding, float variance, int start,
            int stop, T *out) {
    if constexpr (std::is_integral_v<T>)
        if (InWords::suit(coding)) {
            const InWords in(coding, variance);
            deepen_in(in, mosaic, codes, variance < 0, start, stop, out);
            if (coding.high > in.top)
                add_excess(mosaic, in.top, coding.high, start, stop, out);
            return;
        }
    deepen_in(InFloats<T>(coding, variance), mosaic, codes, variance < 0, start, stop, out);
}

// How far a suspect lies beyond the samples of its colour, at least.
int margin(int sigma) { return least(255, 16 + 2 * sigma); }

// Judges the sample at column `x` of the middle one of seven rows, which lies beyond the eight nearest of its
// colour. A real point of light also lifts the four samples beside it, over those of their own colours.
bool judge(const uint8_t *const *rows, int x, int sigma, bool on_green, Suspect &suspect) {
    const int sign = rows[0][x] > rows[0][x + 2] ? 1 : -1;
    const auto at = [&](int dy, int dx) { return sign * rows[dy][x + dx]; };
    int top = -255, bottom = 255, lift = 0, gap = 256;
    const int axes[4][2] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    for (const auto &[dy, dx] : axes) {
        for (int s : {1, -1}) {
            top = most(top, at(2 * s * dy, 2 * s * dx)), bottom = least(bottom, at(2 * s * dy, 2 * s * dx));
            if (dy * dx == 0) {
                const int a = s * dy, b = s * dx;
                lift = most(lift,
                            at(a, b) -
                                (at(3 * a, 3 * b) + at(a + 2 * b, b + 2 * a) + at(a - 2 * b, b - 2 * a)) / 3);
            }
        }
        // The mended sample is the mean of the two opposite ones that are most alike.
        const int reach = on_green && dy && dx ? 1 : 2;
        const int first = rows[reach * dy][x + reach * dx], second = rows[-reach * dy][x - reach * dx];
        if (std::abs(first - second) < gap)
            gap = std::abs(first - second), suspect.mended = (first + second + 1) / 2;
    }
    const int excess = at(0, 0) - top - margin(sigma);
    const int spread = most(0, top - bottom - 3 * sigma);
    lift = most(0, lift - 2 * sigma);
    // Both bounds were chosen on photos: hardly any clean one has a sample that passes the first.
    suspect.sure = 2 * excess > 48 + 3 * spread + 8 * lift;
    return 2 * excess > 3 * lift;
}

void find_suspects(const Mosaic<uint8_t> &mosaic, int start, int stop, int sigma,
                   std::vector<Suspect> &found) {
    const int width = mosaic.width;
    Ring<uint8_t> codes(width);
    std::vector<uint8_t> flags(width);
    for (int y = start - 6; y < stop; y++) {
        codes.load(mosaic, y + 3);
        if (y < start)
            continue;
        const uint8_t *rows[7];
        for (int dy = -3; dy <= 3; dy++)
            rows[dy + 3] = codes[y + dy];
        const uint8_t *above = rows[1], *at = rows[3], *below = rows[5], limit = uint8_t(margin(sigma));
        uint8_t *__restrict beyond = flags.data();
        for (int x = 0; x < width; x++) {
            const auto around = [&](auto pick) {
                const auto three = [&](const uint8_t *row) {
                    return pick(pick(row[x - 2], row[x + 2]), row[x]);
                };
                return pick(pick(three(above), three(below)), pick(at[x - 2], at[x + 2]));
            };
            const uint8_t top = around([](uint8_t a, uint8_t b) { return most(a, b); });
            const uint8_t bottom = around([](uint8_t a, uint8_t b) { return least(a, b); });
            beyond[x] =
                uint8_t(uint8_t(most(at[x], top) - top) | uint8_t(bottom - least(at[x], bottom))) > limit;
        }
        for (int x = 0; const void *flag = std::memchr(beyond + x, 1, width - x); x++) {
            x = int(static_cast<const uint8_t *>(flag) - beyond);
            if (Suspect suspect{y, x, 0, 0};
                judge(rows + 3, x, sigma, colour_at(mosaic, y, x & 1) == 1, suspect))
                found.push_back(suspect);
        }
    }
}

// Tiles go four at a time, so that each wave is loaded a quarter as often.
void weigh_waves(const uint8_t *tiles, int tile_count, const int16_t *waves, int wave_count,
                 int64_t *energies) {
    for (int first = 0; first < tile_count; first += 4) {
        int16_t four[4][TILE];
        int64_t totals[4] = {};
        for (int t = 0; t < 4; t++)
            for (int i = 0; i < TILE; i++)
                four[t][i] = int16_t(tiles[ptrdiff_t(least(first + t, tile_count - 1)) * TILE + i] - 128);
        for (const int16_t *wave = waves; wave < waves + wave_count * TILE; wave += TILE) {
            int32_t sums[4] = {};
            for (int i = 0; i < TILE; i++)
                for (int t = 0; t < 4; t++)
                    sums[t] += four[t][i] * wave[i];
            for (int t = 0; t < 4; t++)
                totals[t] += int64_t(sums[t]) * sums[t];
        }
        for (int t = 0; t < least(4, tile_count - first); t++)
            energies[first + t] = totals[t];
    }
}

} // namespace
} // namespace picosr::mosaic

void VERSION(picosr_mosaic)(picosr::mosaic::Kernels *kernels) {
    using namespace picosr::mosaic;
    *kernels = {
        {encode_words, deepen<uint16_t>}, {encode_each<float>, deepen<float>}, find_suspects, weigh_waves};
}
