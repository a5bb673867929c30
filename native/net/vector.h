// The table network's kernels, written once. The file that includes this first defines, for its instruction
// set: Bytes and Words, a vector of each; Wide, the Words for one Bytes; Pair, two Bytes ready to be
// weighted; Weights, two weights ready for that; and the small functions on them.
#pragma once

#include <cstring>

#include "net/net.h"

namespace picosr::net {
namespace {

constexpr int V = sizeof(Bytes);
constexpr int MAX_TAPS = PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS;

inline Bytes level(Bytes state) {
    return shift_right<3>(max_signed(add_saturated(state, splat(68)), splat(0)));
}

inline Bytes contrast(int planes, const uint8_t *const *taps, int x) {
    Bytes range = splat(0);
    for (int plane = 0; plane < planes; plane++, taps += PICOSR_NET_TAPS) {
        Bytes low = splat(-1), high = splat(0);
        for (int i = 0; i < 9; i++) {
            const Bytes pixels = load(taps[picosr_net_head_tap(i)] + x);
            low = min_unsigned(low, pixels);
            high = max_unsigned(high, pixels);
        }
        range = max_unsigned(range, subtract(high, low));
    }
    return min_unsigned(shift_right<3>(range), add_saturated(shift_right<5>(range), splat(8)));
}

// Weights go two at a time; an odd count ends with a zero.
inline void pack_weights(const int8_t *weights, int rows, int count, Weights *packed) {
    for (int row = 0; row < rows; row++, weights += count)
        for (int i = 0; i < count; i += 2)
            *packed++ = two_weights(weights[i], i + 1 < count ? weights[i + 1] : 0);
}

// Packs `rows` filters of `count` taps, less the taps that all of them weigh by zero. Moves the others to the
// front of `window`, and returns their number.
inline int pack_used(const int8_t *weights, int rows, int count, const uint8_t **window, Weights *packed) {
    int indices[MAX_TAPS], used = 0;
    for (int i = 0; i < count; i++) {
        int row = 0;
        while (row < rows && !weights[row * count + i])
            row++;
        window[used] = window[i];
        indices[used] = i;
        used += row < rows;
    }
    for (int row = 0; row < rows; row++, weights += count)
        for (int i = 0; i < used; i += 2)
            *packed++ = two_weights(weights[indices[i]], i + 1 < used ? weights[indices[i + 1]] : 0);
    return used;
}

template <class Source> inline void pack_pairs(int count, Pair *pairs, Source source) {
    for (int i = 0; i < count; i += 2)
        *pairs++ = pair(source(i), source(i + 1 < count ? i + 1 : i));
}

// Adds `N` filters of the same `count` pairs to `sums`.
template <int N> inline void filter(const Pair *pairs, int count, const Weights *weights, Wide *sums) {
    for (int i = 0; i < count; i++)
        for (int o = 0; o < N; o++)
            sums[o] = add_weighted(sums[o], pairs[i], weights[o * count + i]);
}

using ::scaled;
inline Wide scaled(Wide a, Wide factors) {
    return {scaled(a.low, factors.low), scaled(a.high, factors.high)};
}

void head(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n) {
    const int planes = net->planes, channels = net->channels;
    const uint8_t *window[PICOSR_NET_MAX_PLANES * 9];
    Weights weights[PICOSR_NET_MAX_CHANNELS * PICOSR_NET_MAX_PLANES * 9 / 2];
    for (int i = 0; i < planes * 9; i++)
        window[i] = taps[picosr_net_head_tap(i)];
    const int count = pack_used(net->head, channels, planes * 9, window, weights), half = (count + 1) / 2;
    const Bytes gains = load_table(net->gains);

    for (int x = 0; x < n; x += V) {
        Pair pairs[PICOSR_NET_MAX_PLANES * 9 / 2];
        pack_pairs(count, pairs, [&](int i) { return load(window[i] + x); });
        const Wide gain = widen<5>(look_up(gains, contrast(planes, taps, x)));
        for (int c = 0; c < channels; c += 4) {
            Wide sums[4] = {};
            filter<4>(pairs, half, weights + c * half, sums);
            for (int o = 0; o < 4; o++)
                store(state[c + o] + x, narrow_signed(scaled(sums[o], gain)));
        }
    }
}

// `Fixed` is the number of channels, or 0 for any. The sums of LAYER_OUTPUTS channels stay in registers.
template <int Fixed> void layer_of(const int8_t *tables, int any, int8_t *const *state, int n) {
    constexpr int RUN = PICOSR_NET_BLOCK / V;
    const int channels = Fixed ? Fixed : any;
    for (int x = 0; x < n; x += PICOSR_NET_BLOCK) {
        Bytes levels[PICOSR_NET_MAX_CHANNELS][RUN];
        for (int c = 0; c < channels; c++)
            for (int v = 0; v < RUN; v++)
                levels[c][v] = level(load(state[c] + x + v * V));
        for (int first = 0; first < channels; first += LAYER_OUTPUTS) {
            const int8_t *row = tables + first * PICOSR_NET_LEVELS;
            Bytes sums[LAYER_OUTPUTS][RUN];
            for (int o = 0; o < LAYER_OUTPUTS; o++)
                for (int v = 0; v < RUN; v++)
                    sums[o][v] = look_up(load_table(row + o * PICOSR_NET_LEVELS), levels[0][v]);
            // Unrolling saves a tenth of the time on Zen 5; 16 channels make three turns.
#pragma GCC unroll 5
            for (int c = 1; c < channels; c++) {
                row += channels * PICOSR_NET_LEVELS;
                for (int o = 0; o < LAYER_OUTPUTS; o++) {
                    const Bytes table = load_table(row + o * PICOSR_NET_LEVELS);
                    for (int v = 0; v < RUN; v++)
                        sums[o][v] = add_saturated(sums[o][v], look_up(table, levels[c][v]));
                }
            }
            for (int o = 0; o < LAYER_OUTPUTS; o++) {
                int8_t *at = state[first + o] + x;
                for (int v = 0; v < RUN; v++, at += V)
                    store(at, add_saturated(load(at), halve(sums[o][v])));
            }
        }
    }
}

void layer(const int8_t *tables, int channels, int8_t *const *state, int n) {
    (channels == 16 ? layer_of<16> : channels == 32 ? layer_of<32> : layer_of<0>)(tables, channels, state, n);
}

// `N` outputs at a time. States are weighted as unsigned bytes, 128 too high, which `offsets` takes back.
template <int N>
void tail_by(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int16_t *detail,
             int n) {
    const int planes = net->planes, channels = net->channels, outputs = net->outputs;
    const uint8_t *window[MAX_TAPS];
    Weights weights[PICOSR_NET_MAX_OUTPUTS * PICOSR_NET_MAX_CHANNELS / 2],
        skip[PICOSR_NET_MAX_OUTPUTS * MAX_TAPS / 2];
    Words offsets[PICOSR_NET_MAX_OUTPUTS];
    pack_weights(net->tail, outputs, channels, weights);
    std::memcpy(window, taps, sizeof *taps * planes * PICOSR_NET_TAPS);
    const int count = pack_used(net->skip, outputs, planes * PICOSR_NET_TAPS, window, skip),
              half = (count + 1) / 2;
    for (int o = 0; o < outputs; o++) {
        int total = 0;
        for (int c = 0; c < channels; c++)
            total += net->tail[o * channels + c];
        offsets[o] = splat_word(int16_t(-128 * total));
    }
    const Bytes losses = load_table(net->losses);
    const Wide quarter{splat_word(1 << 13), splat_word(1 << 13)};

    for (int x = 0; x < n; x += V) {
        Pair states[PICOSR_NET_MAX_CHANNELS / 2], pixels[MAX_TAPS / 2];
        pack_pairs(channels, states, [&](int c) { return subtract(load(state[c] + x), splat(-128)); });
        pack_pairs(count, pixels, [&](int i) { return load(window[i] + x); });
        const Wide loss = widen<7>(look_up(losses, contrast(planes, taps, x)));
        for (int first = 0; first < outputs; first += N) {
            Wide deep[N], linear[N] = {};
            for (int o = 0; o < N; o++)
                deep[o] = {offsets[first + o], offsets[first + o]};
            filter<N>(states, channels / 2, weights + first * channels / 2, deep);
            filter<N>(pixels, half, skip + first * half, linear);
            for (int o = 0; o < N; o++) {
                const Wide a = scaled(deep[o], loss), b = scaled(linear[o], quarter);
                store_wide(detail + ptrdiff_t(first + o) * n + x,
                           {add_words(a.low, b.low), add_words(a.high, b.high)});
            }
        }
    }
}

void tail(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int16_t *detail, int n) {
    const int outputs = net->outputs;
    (outputs % 4 == 0 ? tail_by<4> : outputs % 3 == 0 ? tail_by<3> : tail_by<1>)(net, taps, state, detail, n);
}

// Look-ups that move bytes between `N` planes of 16 and their interleaved form; 128 looks up a zero.
template <int N> struct Weave {
    uint8_t from_plane[N][N][16] = {}, from_piece[N][N][16] = {};
    constexpr Weave() {
        for (int piece = 0; piece < N; piece++)
            for (int plane = 0; plane < N; plane++)
                for (int i = 0; i < 16; i++) {
                    const int woven = 16 * piece + i, planar = i * N + plane;
                    from_plane[piece][plane][i] = uint8_t(woven % N == plane ? woven / N : 128);
                    from_piece[plane][piece][i] = uint8_t(planar / 16 == piece ? planar % 16 : 128);
                }
    }
};
template <int N> constexpr Weave<N> WEAVE{};

template <int N> inline Bytes gather(const Bytes *sources, const uint8_t (*indices)[16]) {
    Bytes bytes = look_up(sources[0], load_table(indices[0]));
    for (int i = 1; i < N; i++)
        bytes = either(bytes, look_up(sources[i], load_table(indices[i])));
    return bytes;
}

// Writes `count` pixels, at most V, of `N` planes interleaved.
template <int N> inline void store_woven(const Bytes *planes, uint8_t *out, int count) {
    uint8_t partial[N * V];
    uint8_t *to = count < V ? partial : out;
    for (int piece = 0; piece < N; piece++)
        store_lanes(to + 16 * piece, 16 * N, gather<N>(planes, WEAVE<N>.from_plane[piece]));
    if (count < V)
        std::memcpy(out, partial, size_t(count) * N);
}

void split(const uint8_t *rgb, uint8_t *const *planes, int n) {
    int x = 0;
    for (; x + V <= n; x += V, rgb += 3 * V) {
        Bytes pieces[3], colours[3];
        for (int piece = 0; piece < 3; piece++)
            pieces[piece] = load_lanes(rgb + 16 * piece, 48);
        for (int c = 0; c < 3; c++)
            store(planes[c + 1] + x, colours[c] = gather<3>(pieces, WEAVE<3>.from_piece[c]));
        Wide luma =
            add_weighted(Wide{}, pair(colours[0], colours[1]), two_weights(PICOSR_NET_RED, PICOSR_NET_GREEN));
        luma = add_weighted(luma, pair(colours[2], colours[2]), two_weights(PICOSR_NET_BLUE, 0));
        store(planes[0] + x, narrow_unsigned(scaled(luma, {splat_word(1 << 8), splat_word(1 << 8)})));
    }
    uint8_t *const rest[4] = {planes[0] + x, planes[1] + x, planes[2] + x, planes[3] + x};
    picosr_net_scalar.split(rgb, rest, n - x);
}

template <int Colours, int Scale>
void enlarge_by(const uint8_t *const *rows, const int16_t *detail, int n, int16_t *scratch, uint8_t *out,
                ptrdiff_t stride, int width) {
    const auto &cubic = picosr_net_cubic[Scale - 2];
    const int span = n + PICOSR_NET_BLOCK;
    Words across[Scale][4];
    for (int i = 0; i < Scale; i++)
        for (int k = 0; k < 4; k++)
            across[i][k] = splat_word(int16_t(cubic[i][k] * 256));

    for (int j = 0; j < Scale; j++, out += stride, detail += ptrdiff_t(Scale) * n) {
        const Weights upper = two_weights(cubic[j][0], cubic[j][1]),
                      lower = two_weights(cubic[j][2], cubic[j][3]);
        for (int c = 0; c < Colours; c++) {
            const uint8_t *const *r = rows + 5 * c + 2 + picosr_net_first_tap(Scale, j);
            const uint8_t *r0 = r[0] - 2, *r1 = r[1] - 2, *r2 = r[2] - 2, *r3 = r[3] - 2;
            for (int x = 0; x < width + 4; x += V) {
                const Wide sums = add_weighted(Wide{}, pair(load(r0 + x), load(r1 + x)), upper);
                store_wide(scratch + c * span + x,
                           add_weighted(sums, pair(load(r2 + x), load(r3 + x)), lower));
            }
        }
        for (int x = 0; x < width; x += V) {
            Bytes planes[Scale * Colours];
            for (int i = 0; i < Scale; i++)
                for (int c = 0; c < Colours; c++) {
                    const int16_t *columns = scratch + c * span + x + 2 + picosr_net_first_tap(Scale, i);
                    const auto pixels = [&](int at) {
                        Words sum = scaled(load_words(columns + at), across[i][0]);
                        for (int k = 1; k < 4; k++)
                            sum = add_words(sum, scaled(load_words(columns + at + k), across[i][k]));
                        return scaled(add_words(sum, load_words(detail + i * n + x + at)),
                                      splat_word(1 << 10));
                    };
                    planes[i * Colours + c] = narrow_in_order(pixels(0), pixels(V / 2));
                }
            store_woven<Scale * Colours>(planes, out + ptrdiff_t(x) * Scale * Colours, width - x);
        }
    }
}

void enlarge(const uint8_t *const *rows, int colours, int scale, const int16_t *detail, int n,
             int16_t *scratch, uint8_t *out, ptrdiff_t stride, int width) {
    constexpr decltype(&enlarge_by<1, 2>) kinds[2][3] = {
        {enlarge_by<1, 2>, enlarge_by<1, 3>, enlarge_by<1, 4>},
        {enlarge_by<3, 2>, enlarge_by<3, 3>, enlarge_by<3, 4>}};
    kinds[colours == 3][scale - 2](rows, detail, n, scratch, out, stride, width);
}

void unzip(const uint8_t *pairs, uint8_t *first, uint8_t *second, int n) {
    int x = 0;
    for (; x + V <= n; x += V, pairs += 2 * V) {
        const Bytes pieces[2] = {load_lanes(pairs, 32), load_lanes(pairs + 16, 32)};
        store(first + x, gather<2>(pieces, WEAVE<2>.from_piece[0]));
        store(second + x, gather<2>(pieces, WEAVE<2>.from_piece[1]));
    }
    picosr_net_scalar.unzip(pairs, first + x, second + x, n - x);
}

// The red, green and blue of one site, in V cells from `x` on.
template <int Row, int Column>
inline void colour_site(const uint8_t *const *rows, const int16_t *detail, int n, int x, Bytes *rgb) {
    constexpr int OWN = Row + Column;
    const auto at = [&](int dy, int dx) { return load(picosr_net_site(rows, Row + dy, Column + dx) + x); };
    const auto add_opposite = [&](Wide sums, int dy, int dx, int8_t weight) {
        return add_weighted(sums, pair(at(dy, dx), at(-dy, -dx)), two_weights(weight, weight));
    };
    const auto finish = [&](int c, Wide sums) {
        int16_t base[V];
        const int16_t *extra = detail + ptrdiff_t(4 * Row + 2 * Column + c - (c > OWN)) * n + x;
        store_wide(base, sums);
        const auto pixels = [&](int i) {
            return scaled(add_words(load_words(base + i), load_words(extra + i)), splat_word(1 << 10));
        };
        rgb[c] = narrow_in_order(pixels(0), pixels(V / 2));
    };
    rgb[OWN] = at(0, 0);
    const Wide peak = add_opposite(add_opposite(widen<4>(rgb[OWN]), 2, 0, -4), 0, 2, -4);
    if constexpr (OWN == 1) {
        finish(2 * Row, add_opposite(peak, 0, 1, 16));
        finish(2 - 2 * Row, add_opposite(peak, 1, 0, 16));
    } else {
        finish(1, add_opposite(add_opposite(peak, 0, 1, 8), 1, 0, 8));
        finish(2 - OWN, add_opposite(add_opposite(peak, 1, 1, 8), 1, -1, 8));
    }
}

template <int Row>
void colour_row(const uint8_t *const *rows, const int16_t *detail, int n, uint8_t *out, int width) {
    for (int x = 0; x < width; x += V) {
        Bytes planes[6];
        colour_site<Row, 0>(rows, detail, n, x, planes);
        colour_site<Row, 1>(rows, detail, n, x, planes + 3);
        store_woven<6>(planes, out + ptrdiff_t(x) * 6, width - x);
    }
}

void colour(const uint8_t *const *rows, const int16_t *detail, int n, uint8_t *out, ptrdiff_t stride,
            int width) {
    colour_row<0>(rows, detail, n, out, width);
    colour_row<1>(rows, detail, n, out + stride, width);
}

constexpr picosr_net_kernels KERNELS{head, layer, tail, split, enlarge, unzip, colour};

} // namespace
} // namespace picosr::net
