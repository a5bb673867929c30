// A row of 1, 4 or 16 floats, which the compiler keeps in as few vector registers as the instruction set
// allows.
#pragma once

#include <cstring>

#include "simd/simd.h"

namespace picosr {
namespace {

constexpr int kLanes = FLOATS < 4 ? 4 : int(FLOATS);

template <int N> struct Lanes {
    static constexpr int count = 1;
    using type = float;
};
#ifdef __GNUC__
template <> struct Lanes<4> {
    static constexpr int count = 4;
    typedef float type __attribute__((vector_size(16)));
};
template <> struct Lanes<16> {
    static constexpr int count = kLanes;
    typedef float type __attribute__((vector_size(4 * kLanes)));
};
#endif

template <int N> struct Row {
    using Part = typename Lanes<N>::type;
    static constexpr int step = Lanes<N>::count, parts = N / step;
    Part part[parts];

    template <class Make> static Row each(Make make) {
        Row row;
        for (int i = 0; i < parts; i++)
            row.part[i] = make(i);
        return row;
    }
    static Row load(const float *from) {
        return each([&](int i) {
            Part v;
            std::memcpy(&v, from + i * step, sizeof v);
            return v;
        });
    }
    void store(float *to) const {
        for (int i = 0; i < parts; i++) {
            const Part v = part[i];
            std::memcpy(to + i * step, &v, sizeof v);
        }
    }
    void add_to(float *to) const { (load(to) + *this).store(to); }

    Row operator+(const Row &other) const {
        return each([&](int i) { return part[i] + other.part[i]; });
    }
    Row operator-(const Row &other) const {
        return each([&](int i) { return part[i] - other.part[i]; });
    }
    Row operator*(const Row &other) const {
        return each([&](int i) { return part[i] * other.part[i]; });
    }
    Row operator*(float factor) const {
        return each([&](int i) { return part[i] * factor; });
    }
};

} // namespace
} // namespace picosr
