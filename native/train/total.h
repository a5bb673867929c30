// The sum of a vector's floats. Include it after the vector layer, whose width the kernel chooses.
#pragma once

#include "simd/simd.h"

namespace picosr {
namespace {

inline float total_of(Floats values) {
    float lanes[FLOATS];
    store_floats(lanes, values);
    for (int half = FLOATS / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    return lanes[0];
}

} // namespace
} // namespace picosr
