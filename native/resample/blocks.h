// The vector kernel, for any vector type V. It takes as many output rows at once as V has lanes, and holds
// them transposed between the passes, so that neither pass gathers.
#pragma once

#include "resample.h"

namespace {

// Blends `count` vectors. Count is that number where it is known at compile time, and otherwise zero.
template <class V, size_t Count, class Fetch>
inline typename V::Floats blend(const float *weight, size_t count, Fetch fetch) {
    const auto first = fetch(0);
    auto sum = first;
    for (size_t k = 1; k < (Count ? Count : count); k++)
        sum = V::add(sum, V::multiply(V::splat(weight[k]), V::subtract(fetch(k), first)));
    return sum;
}

// Fills the scratch with one vector an input sample; lane r belongs to output row top + r.
template <class V, class T, size_t Count> void filter_down(const picosr_resampling job, size_t top) {
    const size_t length = job.width * job.channels;
    for (size_t start = 0; start < length; start += V::lanes) {
        const size_t i = start + V::lanes <= length ? start : length - V::lanes; // the last block overlaps
        const T *samples = static_cast<const T *>(job.image) + i;
        typename V::Floats block[V::lanes];
        for (size_t r = 0; r < V::lanes; r++) {
            const size_t y = top + r < job.rows.outputs ? top + r : top;
            const int32_t *index = job.rows.indices + y * job.rows.count;
            block[r] = blend<V, Count>(job.rows.weights + y * job.rows.count, job.rows.count,
                                       [&](size_t k) { return V::load(samples + index[k] * length); });
        }
        V::transpose(block);
        for (size_t r = 0; r < V::lanes; r++)
            V::store(job.scratch + (i + r) * V::lanes, block[r]);
    }
}

template <class V, class T, size_t Count> void filter_along(const picosr_resampling job, size_t top) {
    const size_t length = job.columns.outputs * job.channels, step = job.channels * V::lanes;
    const size_t rows = job.rows.outputs - top < V::lanes ? job.rows.outputs - top : V::lanes;
    size_t x = 0, c = 0;
    for (size_t i = 0; i < length; i += V::lanes) {
        if (i + V::lanes > length) { // the last block overlaps
            i = length - V::lanes;
            x = i / job.channels;
            c = i % job.channels;
        }
        typename V::Floats block[V::lanes];
        for (size_t r = 0; r < V::lanes; r++) {
            const int32_t *index = job.columns.indices + x * job.columns.count;
            const float *channel = job.scratch + c * V::lanes;
            block[r] = blend<V, Count>(job.columns.weights + x * job.columns.count, job.columns.count,
                                       [&](size_t k) { return V::load(channel + index[k] * step); });
            if (++c == job.channels) {
                c = 0;
                x++;
            }
        }
        V::transpose(block);
        for (size_t r = 0; r < rows; r++)
            V::store(static_cast<T *>(job.out) + (top + r) * length + i, block[r]);
    }
}

struct Passes {
    void (*down)(picosr_resampling, size_t);
    void (*along)(picosr_resampling, size_t);
};

template <class V, class T, size_t Count>
constexpr Passes passes{filter_down<V, T, Count>, filter_along<V, T, Count>};

// Enlarging always has one of these tap counts, and unrolled loops for them.
template <class V, class T> Passes passes_for(size_t count) {
    switch (count) {
    case 1:
        return passes<V, T, 1>;
    case 2:
        return passes<V, T, 2>;
    case 4:
        return passes<V, T, 4>;
    case 6:
        return passes<V, T, 6>;
    default:
        return passes<V, T, 0>;
    }
}

template <class V> void resample_blocks(const picosr_resampling &job) {
    static_assert(V::lanes <= PICOSR_RESAMPLE_LANES);
    if (job.width * job.channels < V::lanes || job.columns.outputs * job.channels < V::lanes)
        return picosr_resample_scalar(&job);
    const auto choose = job.type == PICOSR_UINT8    ? passes_for<V, uint8_t>
                        : job.type == PICOSR_UINT16 ? passes_for<V, uint16_t>
                                                    : passes_for<V, float>;
    const auto down = choose(job.rows.count).down, along = choose(job.columns.count).along;
    for (size_t top = 0; top < job.rows.outputs; top += V::lanes) {
        down(job, top);
        along(job, top);
    }
}

} // namespace
