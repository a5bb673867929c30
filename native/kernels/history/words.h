// Sixteen signed words, which are one row of a window. The kernels are written once over these operations.
// The portable forms define them, and the vector forms give the same bits.
#pragma once

#define PICOSR_NARROW
#include "simd/simd.h"

#include <cstdint>

namespace picosr::history {
namespace {

#if PICOSR_LEVEL == 0
using Part = int16_t;
using Sum = int32_t;
inline Part load(const int16_t *from) { return *from; }
inline void store(int16_t *to, Part a) { *to = a; }
inline Part splat16(int a) { return Part(a); }
inline Part add16(Part a, Part b) { return Part(a + b); }
inline Part subtract16(Part a, Part b) { return Part(a - b); }
inline Part max16(Part a, Part b) { return a > b ? a : b; }
inline Part scale16(Part a, Part b) { return Part((a * b + (1 << 14)) >> 15); }
inline Sum dot16(Part a, Part b) { return a * b; }
inline Sum add32(Sum a, Sum b) { return a + b; }
#else
using Part = Vector;
using Sum = Vector;
#endif

constexpr int WORDS = 16, PART = sizeof(Part) / 2, PARTS = WORDS / PART;

struct Words {
    Part parts[PARTS];
};

template <class Make> INLINE Words each(Make make) {
    Words made;
    for (int i = 0; i < PARTS; i++)
        made.parts[i] = make(i);
    return made;
}

INLINE Words read(const int16_t *from) {
    return each([=](int i) { return load(from + i * PART); });
}
INLINE void write(int16_t *to, Words a) {
    for (int i = 0; i < PARTS; i++)
        store(to + i * PART, a.parts[i]);
}
INLINE Words all(int a) {
    return each([=](int) { return splat16(a); });
}
// Gives `all` of a word that is held twice in a row.
INLINE Words twice(const int16_t *both) {
#if PICOSR_LEVEL
    int32_t pair;
    memcpy(&pair, both, sizeof pair);
    return each([=](int) { return splat32(pair); });
#else
    return all(*both);
#endif
}
INLINE Words operator+(Words a, Words b) {
    return each([&](int i) { return add16(a.parts[i], b.parts[i]); });
}
INLINE Words operator-(Words a, Words b) {
    return each([&](int i) { return subtract16(a.parts[i], b.parts[i]); });
}
// The second factor is in 32768ths, and is above -32768. The product is rounded half up.
INLINE Words operator*(Words a, Words b) {
    return each([&](int i) { return scale16(a.parts[i], b.parts[i]); });
}
INLINE Words greater(Words a, Words b) {
    return each([&](int i) { return max16(a.parts[i], b.parts[i]); });
}
INLINE Words within(Words a, int bound) {
    return all(0) - greater(all(0) - greater(a, all(-bound)), all(-bound));
}

// Sums of products, which must fit 32 bits. Each sum is of neighbouring columns, and the sums are in order.
struct Products {
    static constexpr int SUMS = PARTS * sizeof(Sum) / sizeof(int32_t);
    Sum parts[PARTS] = {};

    void add(Words a, Words b) {
        for (int i = 0; i < PARTS; i++)
            parts[i] = add32(parts[i], dot16(a.parts[i], b.parts[i]));
    }
    void write(int32_t *to) const { memcpy(to, parts, sizeof parts); }
    int32_t total() const {
        int32_t sums[SUMS], sum = 0;
        write(sums);
        for (const int32_t one : sums)
            sum += one;
        return sum;
    }
};

} // namespace
} // namespace picosr::history
