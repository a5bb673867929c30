// A 4-D table model as the dispatch table's kernels take it.
#pragma once

#include <vector>

#include "lut/lut.h"

namespace picosr::lut {

// The arrays that `stages` point to must outlive it.
struct Engine {
    std::vector<picosr_lut_stage> stages;
};

// Rows start..stop of an image with interleaved channels, and the place for their enlargement.
struct Band {
    const uint8_t *image;
    int height, width, channels, start, stop;
    uint8_t *out;
};

void run_scalar(const Engine &engine, const Band &band);

} // namespace picosr::lut
