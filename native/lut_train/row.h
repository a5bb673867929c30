// A few floats that the compiler keeps in vector registers.
#pragma once

#include <cstdint>
#include <cstring>

namespace picosr::lut_train {
namespace {

// The widest vector that the compiler may use. Wider ones would go through memory.
#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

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
    using Vector = typename Lanes<N>::type;
    static constexpr int step = Lanes<N>::count, parts = N / step;
    Vector part[parts];

    template <class Make> static Row each(Make make) {
        Row row;
        for (int i = 0; i < parts; i++)
            row.part[i] = make(i);
        return row;
    }
    static Row load(const float *from) {
        return each([&](int i) {
            Vector v;
            std::memcpy(&v, from + i * step, sizeof v);
            return v;
        });
    }
    void store(float *to) const {
        for (int i = 0; i < parts; i++) {
            const Vector v = part[i];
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
} // namespace picosr::lut_train
