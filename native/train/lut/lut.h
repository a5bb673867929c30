// The forward and backward passes that train 4-D tables, in float.
#pragma once

#include "stages/lut/lut.h"

namespace picosr::lut_train {

// The columns that one pattern takes in a table: its block of values, padded to fill a vector.
constexpr int block_columns(int scale) { return scale == 3 ? 16 : scale * scale; }

// A stage on a batch of patches. Its output lacks `reach` input pixels on each side.
struct Pass {
    int interval, scale, count, reach, columns;
    const int8_t *patterns; // [count][4][2]
    const float *table;     // [rows][columns]; pattern p starts at column p * block_columns
    int batch, height, width;
    const uint8_t *planes; // [batch][height][width]
    float gain;            // multiplies the sum of the interpolated rows
};

// A sparse matrix in compressed rows, which mixes rows of `columns` floats: 4, or a multiple of 16.
struct Mix {
    int rows, columns;
    const int32_t *starts, *sources;
    const float *weights;
};

struct Passes {
    void (*look_up)(const Pass &pass, float *out);
    // Adds to `table_gradient`. Sets `plane_gradient`, unless it is null.
    void (*look_up_backward)(const Pass &pass, const float *gradient, float *table_gradient,
                             float *plane_gradient);
    // With a `base`, the result is added to it and clipped to the range of int8.
    void (*mix)(const Mix &mix, const float *in, const int8_t *base, float *out);
    // Adds to `in_gradient`. `clipped` is the result of a mix that had a base, or else null.
    void (*mix_backward)(const Mix &mix, const float *gradient, const float *clipped, float *in_gradient);
};

using FindPasses = const Passes *();
PICOSR_VERSIONS(FindPasses, lut_passes);

} // namespace picosr::lut_train
