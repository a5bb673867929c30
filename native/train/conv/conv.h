// A twin's 3x3 convolution while it learns, by Winograd's F(4x4, 3x3) (Lavin and Gray, 2016).
//
// A tile of 4x4 outputs and its window of 6x6 inputs are each taken to 36 points. There the convolution is
// one product of matrices for each point, which is a quarter of the multiplications. Channels come last, and
// the padding is zeros and keeps the size. Each pass works on one image.
#pragma once

#include "engine/isa.h"

namespace picosr::conv_block {

constexpr int POINTS = 36;

struct Shape {
    int height, width, inputs, outputs; // Both numbers of channels are multiples of 8.
};

// y = convolution + biases + residual, with a ReLU after it if asked. `filters` is [POINTS][inputs][outputs],
// and `residual` may be null. Unless `step` is zero, y is rounded to a multiple of it.
using Forward = void(const Shape &shape, const float *x, const float *filters, const float *biases,
                     const float *residual, bool relu, float step, float *y);

// Takes `of_y` back through the ReLU that gave `y`, to `of_z`, and adds its totals to `of_biases`. Without a
// ReLU, `y` is null. `turned` is [POINTS][outputs][inputs], and holds the filters turned half round. Their
// gradient is added to `of_turned`.
using Backward = void(const Shape &shape, const float *x, const float *turned, const float *y,
                      const float *of_y, float *of_z, float *of_x, float *of_turned, float *of_biases);

PICOSR_VERSIONS(Forward, conv_forward);
PICOSR_VERSIONS(Backward, conv_backward);

} // namespace picosr::conv_block
