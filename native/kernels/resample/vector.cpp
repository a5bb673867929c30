// Resampling takes as many output rows at once as a vector has floats. It holds them transposed between the
// passes, so that neither pass gathers.
#define PICOSR_NARROW
#include "simd/simd.h"

#include "kernels/resample/resample.h"

namespace {

inline Floats read(const float *from) { return load_floats(from); }
inline Floats read(const uint16_t *from) { return to_floats(load_u16_as32(from)); }
inline Floats read(const uint8_t *from) { return to_floats(load_u8_as32(from)); }

// Rounds half up and clips to 0..65535. The words fill the first half of the Vector.
inline Vector to_words(Floats values) {
    const Vector whole = truncate_floats(add_floats(values, splat_float(0.5f)));
    return unzip64(narrow_u16({whole, whole}));
}
template <class T> void write_first(T *to, Vector samples) { memcpy(to, &samples, FLOATS * sizeof(T)); }
inline void write(float *to, Floats values) { store_floats(to, values); }
inline void write(uint16_t *to, Floats values) { write_first(to, to_words(values)); }
inline void write(uint8_t *to, Floats values) {
    const Vector clipped = min_u16(to_words(values), splat16(UINT8_MAX));
    write_first(to, narrow_u8({clipped, clipped}));
}

inline void transpose(Floats *block) {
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

// Blends `count` vectors. Count is that number where it is known at compile time, and otherwise zero.
template <size_t Count, class Fetch> inline Floats blend(const float *weight, size_t count, Fetch fetch) {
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
    const size_t rows = job.rows.outputs - top < FLOATS ? job.rows.outputs - top : size_t(FLOATS);
    size_t x = 0, c = 0;
    for (size_t i = 0; i < length; i += FLOATS) {
        if (i + FLOATS > length) { // The last block overlaps.
            i = length - FLOATS;
            x = i / job.channels;
            c = i % job.channels;
        }
        Floats block[FLOATS];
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
        transpose(block);
        for (size_t r = 0; r < rows; r++)
            write(static_cast<T *>(job.out) + (top + r) * length + i, block[r]);
    }
}

struct Passes {
    void (*down)(picosr_resampling, size_t);
    void (*along)(picosr_resampling, size_t);
};

template <class T, size_t Count> constexpr Passes passes{filter_down<T, Count>, filter_along<T, Count>};

// Enlarging always has one of these tap counts, and unrolled loops for them.
template <class T> Passes passes_for(size_t count) {
    switch (count) {
    case 1:
        return passes<T, 1>;
    case 2:
        return passes<T, 2>;
    case 4:
        return passes<T, 4>;
    case 6:
        return passes<T, 6>;
    default:
        return passes<T, 0>;
    }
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
    const auto down = choose(job.rows.count).down, along = choose(job.columns.count).along;
    for (size_t top = 0; top < job.rows.outputs; top += FLOATS) {
        down(job, top);
        along(job, top);
    }
}
