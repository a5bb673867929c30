// A stage's look-ups and their gradients. Compiled once for each instruction set.
#pragma once

#include <algorithm>
#include <vector>

#include "simd/row.h"
#include "train/lut/lut.h"

namespace picosr::lut_train {
namespace {

constexpr int kRun = 48; // pixels of a row that are worked on together

// For each pixel of a run, the walk through its cell.
struct Walks {
    alignas(64) int32_t corner[5][kRun]; // where its row starts in the table
    alignas(64) float weight[5][kRun];
    alignas(64) int32_t pixel[4][kRun]; // the offset of the pixel along whose axis each step goes
};

// Reads up to 15 pixels past the run.
inline void locate(const Pass &pass, int pattern, int turns, const int32_t *__restrict at, int length,
                   Walks &__restrict walks) {
    const int q = pass.interval, mask = (1 << q) - 1, columns = pass.columns, width = pass.width;
    int32_t offset[4], stride[4], tag[4];
    for (int axis = 3, step = 1; axis >= 0; axis--, step *= picosr_lut_levels(q)) {
        const auto [dy, dx] = picosr_lut_turn(pass.patterns + 8 * pattern, axis, turns);
        offset[axis] = dy * width + dx;
        stride[axis] = step * columns;
        tag[axis] = step << 8 | (dy + 8) << 4 | (dx + 8); // sorted along with the fraction
    }
    const float unit = 1.0f / float(1 << q);
    for (int x = 0; x < ((length + 15) & ~15); x++) {
        int32_t key[4], corner = pattern * block_columns(pass.scale), previous = 1 << q;
        for (int axis = 0; axis < 4; axis++) {
            const int32_t value = at[x + offset[axis]];
            corner += (value >> q) * stride[axis];
            key[axis] = (value & mask) << 24 | tag[axis];
        }
        picosr_sort_keys(key);
        for (int k = 0; k < 4; k++) {
            walks.corner[k][x] = corner;
            walks.weight[k][x] = float(previous - (key[k] >> 24)) * unit;
            walks.pixel[k][x] = ((key[k] >> 4 & 15) - 8) * width + (key[k] & 15) - 8;
            previous = key[k] >> 24;
            corner += (key[k] >> 8 & 0xffff) * columns;
        }
        walks.corner[4][x] = corner;
        walks.weight[4][x] = float(previous) * unit;
    }
}

// Turns the blocks of a run by a quarter: clockwise, or back.
template <int Scale, bool Back> void turn(float *blocks, int length) {
    constexpr int N = block_columns(Scale);
    for (float *block = blocks; Scale > 1 && block < blocks + length * N; block += N) {
        float before[N];
        std::memcpy(before, block, sizeof before);
        UNROLL(16)
        for (int i = 0; i < N; i++) {
            const int row = i / Scale, column = i % Scale;
            const int from = Back ? column * Scale + Scale - 1 - row : (Scale - 1 - column) * Scale + row;
            block[i] = before[i < Scale * Scale ? from : i];
        }
    }
}

// Calls visit(pixels, at, length, corner) for each run of one patch: `at` is its place in the patch's
// `pixels`, and `corner` the place of its first block in the batch's output.
template <class Visit> void for_each_run(const Pass &pass, int patch, Visit visit) {
    const size_t area = size_t(pass.height) * pass.width;
    const int height = pass.height - 2 * pass.reach, width = pass.width - 2 * pass.reach;
    std::vector<int32_t> pixels(area + 16);
    std::copy_n(pass.planes + patch * area, area, pixels.begin());
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += kRun)
            visit(pixels.data(), (y + pass.reach) * pass.width + x + pass.reach, std::min(kRun, width - x),
                  ((size_t(patch) * height + y) * pass.scale * width + x) * pass.scale);
}

template <int Scale> void forward(const Pass &pass, float *out) {
    constexpr int N = block_columns(Scale);
    const size_t stride = size_t(pass.width - 2 * pass.reach) * Scale;
    const float *const table = pass.table, gain = pass.gain;
    Walks walks;
    for (int patch = 0; patch < pass.batch; patch++)
        for_each_run(pass, patch, [&](const int32_t *pixels, int at, int length, size_t corner) {
            alignas(64) float sums[kRun * N] = {};
            for (int turns = 3; turns >= 0; turns--) { // Horner's rule, in quarter turns
                for (int pattern = 0; pattern < pass.count; pattern++) {
                    locate(pass, pattern, turns, pixels + at, length, walks);
                    for (int x = 0; x < length; x++) {
                        Row<N> sum = Row<N>::load(sums + x * N);
                        for (int k = 0; k < 5; k++)
                            sum = sum + Row<N>::load(table + walks.corner[k][x]) * walks.weight[k][x];
                        sum.store(sums + x * N);
                    }
                }
                if (turns)
                    turn<Scale, false>(sums, length);
            }
            for (int i = 0; i < Scale; i++)
                for (int x = 0; x < length; x++)
                    for (int j = 0; j < Scale; j++)
                        out[corner + i * stride + x * Scale + j] = sums[x * N + i * Scale + j] * gain;
        });
}

// Adds one run's share to the table's gradient and, if `Slopes`, to its pixels'. A pixel's slope is the
// difference between the two corners that its step joins. `slopes` keeps a row for each pixel, so that the
// sum over a block's values is taken once a pixel rather than once a step.
template <int N, bool Slopes>
void scatter(const Walks &walks, const float *blocks, int length, const float *table, float *table_gradient,
             float *slopes) {
    for (int x = 0; x < length; x++) {
        // Every address is read before the first store, which later loads might have to wait for.
        const Row<N> block = Row<N>::load(blocks + x * N);
        float *corners[5], *pixels[4];
        Row<N> sums[5], entries[5];
        for (int k = 0; k < 5; k++) {
            corners[k] = table_gradient + walks.corner[k][x];
            sums[k] = Row<N>::load(corners[k]) + block * walks.weight[k][x];
            if (Slopes)
                entries[k] = Row<N>::load(table + walks.corner[k][x]);
        }
        for (int k = 0; Slopes && k < 4; k++)
            pixels[k] = slopes + ptrdiff_t(x + walks.pixel[k][x]) * N;
        for (int k = 0; k < 5; k++)
            sums[k].store(corners[k]);
        for (int k = 0; Slopes && k < 4; k++)
            (block * (entries[k + 1] - entries[k])).add_to(pixels[k]);
    }
}

template <int Scale>
void backward(const Pass &pass, const float *gradient, float *table_gradient, float *plane_gradient) {
    constexpr int N = block_columns(Scale);
    const size_t stride = size_t(pass.width - 2 * pass.reach) * Scale,
                 area = size_t(pass.height) * pass.width;
    const float gain = pass.gain;
    std::vector<Row<N>> slope_rows(plane_gradient ? area : 0);
    float *const slopes = reinterpret_cast<float *>(slope_rows.data());
    Walks walks;
    for (int patch = 0; patch < pass.batch; patch++) {
        for_each_run(pass, patch, [&](const int32_t *pixels, int at, int length, size_t corner) {
            alignas(64) float blocks[kRun * N] = {};
            for (int i = 0; i < Scale; i++)
                for (int x = 0; x < length; x++)
                    for (int j = 0; j < Scale; j++)
                        blocks[x * N + i * Scale + j] = gradient[corner + i * stride + x * Scale + j] * gain;
            for (int turns = 0; turns < 4; turns++) {
                if (turns)
                    turn<Scale, true>(blocks, length);
                for (int pattern = 0; pattern < pass.count; pattern++) {
                    locate(pass, pattern, turns, pixels + at, length, walks);
                    if (plane_gradient)
                        scatter<N, true>(walks, blocks, length, pass.table, table_gradient,
                                         slopes + size_t(at) * N);
                    else
                        scatter<N, false>(walks, blocks, length, pass.table, table_gradient, nullptr);
                }
            }
        });
        for (size_t i = 0; i < slope_rows.size(); i++) {
            float sum = 0;
            for (int j = 0; j < N; j++)
                sum += slopes[i * N + j];
            plane_gradient[patch * area + i] = sum / float(1 << pass.interval);
            slope_rows[i] = {};
        }
    }
}

inline void look_up(const Pass &pass, float *out) {
    constexpr decltype(forward<1>) *by_scale[] = {forward<1>, forward<2>, forward<3>, forward<4>};
    by_scale[pass.scale - 1](pass, out);
}

inline void look_up_backward(const Pass &pass, const float *gradient, float *table_gradient,
                             float *plane_gradient) {
    constexpr decltype(backward<1>) *by_scale[] = {backward<1>, backward<2>, backward<3>, backward<4>};
    by_scale[pass.scale - 1](pass, gradient, table_gradient, plane_gradient);
}

} // namespace
} // namespace picosr::lut_train
