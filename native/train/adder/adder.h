// The adder layer in float: Y = -sum |X - W|, and AdderNet's gradient for X. Channels come last.
#pragma once

#include "engine/isa.h"

namespace picosr::adder_float {

struct Axis {
    int in, out, size, stride, padding;
};

struct Layer {
    Axis rows, columns;
    int inputs, outputs, groups; // channels, over all groups
    const float *x;              // [images][rows.in][columns.in][inputs], and zero beyond that
    const float *weights;        // [outputs][rows.size][columns.size][inputs / groups]
};

// Each pass writes pixels start..stop of its result, counted through all the images. The backward pass takes
// dY/dX to be W - X, clipped to -1..1.
using Forward = void(const Layer &layer, ptrdiff_t start, ptrdiff_t stop, float *y);
using Backward = void(const Layer &layer, const float *of_y, ptrdiff_t start, ptrdiff_t stop, float *of_x);
PICOSR_VERSIONS(Forward, adder_forward);
PICOSR_VERSIONS(Backward, adder_backward);

} // namespace picosr::adder_float
