// Winograd's transforms between pixels and points. Along each axis the points are 0, 1, -1, 2, -2 and
// infinity.
#pragma once

#define PICOSR_NARROW // Channels come in eights.
#include "simd/simd.h"

namespace picosr::conv_block {
namespace {

// The sum of `a` and `factor` times `b`.
inline Floats plus(Floats a, float factor, Floats b) { return add_product(a, splat_float(factor), b); }

struct WindowToPoints {
    static constexpr int FROM = 6, TO = 6;
    static void line(const Floats *d, Floats *to) {
        const Floats even = plus(d[4], -4, d[2]), odd = plus(d[3], -4, d[1]);
        const Floats far_even = subtract_floats(d[4], d[2]), far_odd = subtract_floats(d[3], d[1]);
        to[0] = plus(far_even, 4, subtract_floats(d[0], d[2]));
        to[1] = add_floats(even, odd), to[2] = subtract_floats(even, odd);
        to[3] = plus(far_even, 2, far_odd), to[4] = plus(far_even, -2, far_odd);
        to[5] = plus(subtract_floats(d[5], d[3]), -4, far_odd);
    }
};

struct PointsToTile {
    static constexpr int FROM = 6, TO = 4;
    static void line(const Floats *m, Floats *to) {
        const Floats even = add_floats(m[1], m[2]), odd = subtract_floats(m[1], m[2]);
        const Floats far_even = add_floats(m[3], m[4]), far_odd = subtract_floats(m[3], m[4]);
        to[0] = add_floats(add_floats(m[0], even), far_even), to[1] = plus(odd, 2, far_odd);
        to[2] = plus(even, 4, far_even), to[3] = plus(add_floats(m[5], odd), 8, far_odd);
    }
};

// The transpose of PointsToTile.
struct TileToPoints {
    static constexpr int FROM = 4, TO = 6;
    static void line(const Floats *d, Floats *to) {
        const Floats even = add_floats(d[0], d[2]), odd = add_floats(d[1], d[3]);
        const Floats far_even = plus(d[0], 4, d[2]), far_odd = plus(d[1], 4, d[3]);
        to[0] = d[0], to[1] = add_floats(even, odd), to[2] = subtract_floats(even, odd);
        to[3] = plus(far_even, 2, far_odd), to[4] = plus(far_even, -2, far_odd), to[5] = d[3];
    }
};

// Transforms a square along both axes. `get(i)` and `put(i, value)` count its places row by row.
template <class Way, class Get, class Put> inline void transform(Get get, Put put) {
    Floats half[Way::FROM][Way::TO], line[Way::FROM], made[Way::TO];
    UNROLL(6)
    for (int y = 0; y < Way::FROM; y++) {
        for (int x = 0; x < Way::FROM; x++)
            line[x] = get(y * Way::FROM + x);
        Way::line(line, half[y]);
    }
    UNROLL(6)
    for (int x = 0; x < Way::TO; x++) {
        for (int y = 0; y < Way::FROM; y++)
            line[y] = half[y][x];
        Way::line(line, made);
        for (int y = 0; y < Way::TO; y++)
            put(y * Way::TO + x, made[y]);
    }
}

} // namespace
} // namespace picosr::conv_block
