// Resampling takes as many output rows at once as a vector has floats. It holds them transposed between the
// passes, so that neither pass gathers.
#define PICOSR_NARROW
#include "simd/simd.h"

#include "kernels/resample/resample.h"

#include <algorithm>

namespace {

#if PICOSR_LEVEL == 0
template <class T> Floats read(const T *from) { return *from; }
template <class T> void write(T *to, Floats value) { *to = T(std::clamp(value + 0.5f, 0.f, float(T(-1)))); }
inline void transpose(Floats *) {}
#else
inline Floats read(const float *from) { return load_floats(from); }
inline Floats read(const uint16_t *from) { return to_floats(load_u16_as32(from)); }
inline Floats read(const uint8_t *from) { return to_floats(load_u8_as32(from)); }

// Whole numbers are rounded half up and clipped.
inline Vector to_whole(Floats values) { return truncate_floats(add_floats(values, splat_float(0.5f))); }
template <class T> void write(T *to, Floats values) {
    const Vector whole = to_whole(values);
    const Vector words = unzip64(sizeof(T) == 1 ? narrow16({whole, whole}) : narrow_u16({whole, whole}));
    const Vector samples = sizeof(T) == 1 ? narrow_u8({words, words}) : words;
    memcpy(to, &samples, FLOATS * sizeof(T));
}

INLINE void transpose(Floats *block) {
    Vector bits[FLOATS];
    for (int i = 0; i < FLOATS; i++)
        bits[i] = as_bits(block[i]);
    for (int i = 0; i < FLOATS; i += 4)
        transpose32(bits + i);
    for (int i = 0; i < FLOATS; i++) {
        const Wide halves = in_order({bits[i % 4], bits[i % 4 + FLOATS - 4]});
        block[i] = as_floats(i < 4 ? halves.low : halves.high);
    }
}
#endif
inline void write(float *to, Floats values) { store_floats(to, values); }

// Writes a block of samples, each a vector of rows, to the first `rows` of those rows.
template <class T> INLINE void write_rows(T *to, size_t stride, size_t rows, Floats *block) {
#if PICOSR_LEVEL
    if constexpr (sizeof(T) == 1 && FLOATS == 8) { // Bytes are far cheaper to transpose than floats.
        static constexpr uint8_t TURN[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
        const auto two = [&](int i) { return narrow16({to_whole(block[i]), to_whole(block[i + 1])}); };
        const auto four = [&](int i) { return look_up(narrow_u8({two(i), two(i + 2)}), load_table(TURN)); };
        alignas(V) uint8_t bytes[FLOATS][FLOATS];
        store_wide(bytes, zip32(four(0), four(4)));
        for (size_t r = 0; r < rows; r++)
            memcpy(to + r * stride, bytes[r], FLOATS);
        return;
    }
#endif
    transpose(block);
    for (size_t r = 0; r < rows; r++)
        write(to + r * stride, block[r]);
}

// Blends `count` vectors. Count is that number where it is known at compile time, and otherwise zero.
template <size_t Count, class Fetch> INLINE Floats blend(const float *weight, size_t count, Fetch fetch) {
    const auto first = fetch(0);
    auto sum = first;
    for (size_t k = 1; k < (Count ? Count : count); k++)
        sum = add_floats(sum, multiply_floats(splat_float(weight[k]), subtract_floats(fetch(k), first)));
    return sum;
}

// Fills the scratch with one vector an input sample; lane r belongs to output row top + r.
template <class T, size_t Count> void filter_down(const picosr_resampling job, size_t top) {
    const size_t length = job.width * job.channels;
    for (size_t start = 0; start < length; start += FLOATS) {
        const size_t i = start + FLOATS <= length ? start : length - FLOATS; // The last block overlaps.
        const T *samples = static_cast<const T *>(job.image) + i;
        Floats block[FLOATS];
        UNROLL(8)
        for (size_t r = 0; r < FLOATS; r++) {
            const size_t y = top + r < job.rows.outputs ? top + r : top;
            const int32_t *index = job.rows.indices + y * job.rows.count;
            block[r] = blend<Count>(job.rows.weights + y * job.rows.count, job.rows.count,
                                    [&](size_t k) { return read(samples + index[k] * length); });
        }
        transpose(block);
        for (size_t r = 0; r < FLOATS; r++)
            write(job.scratch + (i + r) * FLOATS, block[r]);
    }
}

template <class T, size_t Count> void filter_along(const picosr_resampling job, size_t top) {
    const size_t length = job.columns.outputs * job.channels, step = job.channels * FLOATS;
    const size_t rows = std::min<size_t>(job.rows.outputs - top, FLOATS);
    size_t x = 0, c = 0;
    for (size_t i = 0; i < length; i += FLOATS) {
        if (i + FLOATS > length) { // The last block overlaps.
            i = length - FLOATS;
            x = i / job.channels;
            c = i % job.channels;
        }
        Floats block[FLOATS];
        UNROLL(8)
        for (size_t r = 0; r < FLOATS; r++) {
            const int32_t *index = job.columns.indices + x * job.columns.count;
            const float *channel = job.scratch + c * FLOATS;
            block[r] = blend<Count>(job.columns.weights + x * job.columns.count, job.columns.count,
                                    [&](size_t k) { return read(channel + index[k] * step); });
            if (++c == job.channels) {
                c = 0;
                x++;
            }
        }
        write_rows(static_cast<T *>(job.out) + top * length + i, length, rows, block);
    }
}

using Passes = std::pair<void (*)(picosr_resampling, size_t), void (*)(picosr_resampling, size_t)>;

// Enlarging has 1, 2, 4 or 6 taps, and taking off an excess has 8. Those counts get unrolled loops.
template <class T, size_t Count = 8> Passes passes_for(size_t count) {
    if constexpr (Count > 0)
        if (count != Count)
            return passes_for<T, Count - (Count > 2 ? 2 : 1)>(count);
    return {filter_down<T, Count>, filter_along<T, Count>};
}

} // namespace

void VERSION(picosr_resample)(const picosr_resampling *given) {
    const picosr_resampling &job = *given;
    static_assert(int(FLOATS) <= PICOSR_RESAMPLE_LANES);
    if (job.width * job.channels < FLOATS || job.columns.outputs * job.channels < FLOATS)
        return picosr_resample_scalar(&job);
    const auto choose = job.type == PICOSR_UINT8    ? passes_for<uint8_t>
                        : job.type == PICOSR_UINT16 ? passes_for<uint16_t>
                                                    : passes_for<float>;
    const auto down = choose(job.rows.count).first, along = choose(job.columns.count).second;
    for (size_t top = 0; top < job.rows.outputs; top += FLOATS) {
        down(job, top);
        along(job, top);
    }
}
