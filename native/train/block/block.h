// A whole adder block while it learns: the adder, batch norm, the shortcuts, ReLU and the power.
//
// The adder runs on bytes, as in inference. Only those bytes and its sums are kept for the backward pass.
// Channels come last, the stride is 1, and the padding keeps the size. Each pass works on one image.
#pragma once

#include "engine/isa.h"

namespace picosr::adder_block {

// The input gradient rounds W and X to at most this many steps in 1.
constexpr int UNIT = 16;
constexpr int MAX_OUTPUTS = 256, MIN_WIDTH = 4;

struct Image {
    int height, width, size, inputs, outputs; // Both numbers of channels are multiples of 8.
    float zero, step;                         // The byte q stands for (q - zero) * step.
    uint8_t *bytes;                           // [height + size - 1][width + size - 1][inputs], with padding
    float *sums; // [height][width][outputs]: the adder's result, less its result on zeros
};

// The block's result is activation(sums * gains + biases + input * shortcut + residual).
struct Ending {
    const float *gains, *biases; // [outputs]
    float shortcut;
    const float *residual; // It is shaped as the sums, or null.
    bool relu;
    float alpha; // The power comes after the ReLU. Zero stands for none.
};

// Fills the image's bytes and sums from `x`. `weights` is as picosr_distances takes it. `totals` is
// [2][outputs], and gets the totals of the sums and of their squares.
using Measure = void(const Image &image, const float *x, const uint8_t *weights, double *totals);

using Finish = void(const Image &image, const Ending &ending, float *y);

// Takes the gradient back through the activation, to `of_z`. `totals` is [3][outputs], and gets the totals of
// `of_z`, of its products with the sums, and of the gradient for alpha over ln 2.
using Unfinish = void(const Image &image, const Ending &ending, const float *of_y, float *of_z,
                      double *totals);

// The gradient of the sums is of_z * factors[0] + sums * factors[1] + factors[2], where `factors` is
// [3][outputs]. `weights` is [inputs / 8][taps][outputs / 4][8 inputs][4 outputs], and holds
// (W - the least X) * unit + reach. X must span at most 255 - 2 * reach of those steps, and W - X is clipped
// to `reach` of them, which is 1 to UNIT. `products` is [taps][inputs][outputs], and gets the sums of that
// gradient times X.
using Spread = void(const Image &image, const float *of_z, const float *factors, float shortcut,
                    const uint8_t *weights, float unit, int reach, float *products, float *of_x);

PICOSR_VERSIONS(Measure, block_measure);
PICOSR_VERSIONS(Finish, block_finish);
PICOSR_VERSIONS(Unfinish, block_unfinish);
PICOSR_VERSIONS(Spread, block_spread);

} // namespace picosr::adder_block
