// Building a table from coarser grids, and the gradient of that. Compiled once for each instruction set.
#pragma once

#include "simd/row.h"
#include "train/lut/lut.h"

namespace picosr::lut_train {
namespace {

constexpr float kLowest = -128, kHighest = 127;

template <int N> Row<N> widen(const int8_t *values) {
    float wide[N];
    for (int i = 0; i < N; i++)
        wide[i] = values[i];
    return Row<N>::load(wide);
}

template <int N> Row<N> clip(const Row<N> &row) {
    return Row<N>::each([&](int i) {
        const typename Row<N>::Part zero{}, low = zero + kLowest, high = zero + kHighest;
        const auto raised = row.part[i] < low ? low : row.part[i];
        return raised > high ? high : raised;
    });
}

// A clipped entry may be pulled back into range, but not pushed further out.
template <int N> Row<N> hold_in_range(const Row<N> &gradient, const Row<N> &entries) {
    return Row<N>::each([&](int i) {
        const typename Row<N>::Part zero{}, g = gradient.part[i];
        const auto room = g > zero ? entries.part[i] - kLowest : kHighest - entries.part[i];
        return room > zero ? g : zero;
    });
}

inline bool all_zero(const float *values, size_t count) {
    uint64_t any = 0;
    for (size_t i = 0; i < count; i += 2) {
        uint64_t bits;
        std::memcpy(&bits, values + i, sizeof bits);
        any |= bits;
    }
    return !any;
}

// This is a pass down the rows that takes `Count` blocks of N columns from each.
template <int N, int Count> struct Sweep {};

template <int N, int Count>
void mix_columns(Sweep<N, Count>, const Mix mix, size_t column, const float *in, const int8_t *base,
                 float *out) {
    const size_t columns = mix.columns;
    for (int row = 0; row < mix.rows; row++) {
        const size_t at = row * columns + column;
        Row<N> sums[Count] = {};
        for (int k = mix.starts[row]; k < mix.starts[row + 1]; k++)
            for (int b = 0; b < Count; b++)
                sums[b] =
                    sums[b] + Row<N>::load(in + mix.sources[k] * columns + column + b * N) * mix.weights[k];
        for (int b = 0; b < Count; b++)
            (base ? clip(sums[b] + widen<N>(base + at + b * N)) : sums[b]).store(out + at + b * N);
    }
}

template <int N, int Count>
void mix_columns_backward(Sweep<N, Count>, const Mix mix, size_t column, const float *gradient,
                          const float *clipped, float *in_gradient) {
    const size_t columns = mix.columns;
    for (int row = 0; row < mix.rows; row++) {
        const size_t at = row * columns + column;
        if (all_zero(gradient + at, N * Count)) // a batch touches few rows
            continue;
        Row<N> parts[Count];
        for (int b = 0; b < Count; b++) {
            parts[b] = Row<N>::load(gradient + at + b * N);
            if (clipped)
                parts[b] = hold_in_range(parts[b], Row<N>::load(clipped + at + b * N));
        }
        for (int k = mix.starts[row]; k < mix.starts[row + 1]; k++) {
            float *const source = in_gradient + mix.sources[k] * columns + column;
            const float weight = mix.weights[k];
            for (int b = 0; b < Count; b++)
                (parts[b] * weight).add_to(source + b * N);
        }
    }
}

// Covers a row with sweeps. Three patterns at x3 or x4 make 48 columns, which go in one.
template <class Visit> void for_each_sweep(int columns, Visit visit) {
    if (columns == 4)
        return visit(Sweep<4, 1>(), 0);
    int column = 0;
    for (; column + 48 <= columns; column += 48)
        visit(Sweep<16, 3>(), column);
    for (; column < columns; column += 16)
        visit(Sweep<16, 1>(), column);
}

inline void mix(const Mix &mix, const float *in, const int8_t *base, float *out) {
    for_each_sweep(mix.columns,
                   [&](auto sweep, int column) { mix_columns(sweep, mix, column, in, base, out); });
}

inline void mix_backward(const Mix &mix, const float *gradient, const float *clipped, float *in_gradient) {
    for_each_sweep(mix.columns, [&](auto sweep, int column) {
        mix_columns_backward(sweep, mix, column, gradient, clipped, in_gradient);
    });
}

} // namespace
} // namespace picosr::lut_train
