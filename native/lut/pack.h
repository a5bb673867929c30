// Tables rearranged for the vector kernels, as vector.h describes.
#pragma once

#include <vector>

#include "lut/lut.h"

namespace picosr::lut {

struct Offset {
    int dy, dx;
};

struct PackedPattern {
    Offset pixels[4][4]; // by turn and pixel

    // If each turn of the pattern is a shifted copy of it, as with S and D, one look-up of a wider row serves
    // four pixels. Turn k of a pixel is then found in the window that lies shifts[k] from it.
    bool merged;
    Offset shifts[4], least, most;

    struct alignas(64) Line {
        int8_t bytes[64];
    };
    std::vector<Line> lines;
    const int8_t *table() const { return reinterpret_cast<const int8_t *>(lines.data()); }
};

struct PackedStage {
    explicit PackedStage(const picosr_lut_stage &stage);

    std::vector<PackedPattern> patterns;
    uint8_t slot_of[16] = {}; // by 4 * row + column of the block
};

} // namespace picosr::lut
