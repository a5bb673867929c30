// Between a deep mosaic and the 8-bit codes that a model works on, and the search for a sensor's defects.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/isa.h"
#include "kernels/mosaic/cells.h"

namespace picosr::mosaic {

constexpr int ROOTS = 4096, TILE = 16 * 16;

// Code c stands for black + span * curve[c].
struct Coding {
    float black, spans[3];  // The spans are those of red, green and blue.
    float low, high;        // The lowest and the highest output.
    const float *curve;     // What each of the 256 codes stands for, from 0 to 1.
    const uint8_t *nearest; // The nearest code to each of ROOTS even steps of the curve's square root.
    // The same curve as a formula, which vectors can work out faster than they can look it up. It is straight
    // up to code `knee`. From there it adds at + bt^2 + ct^3 - dt^4, where t is the further codes over 256.
    int knee;
    float terms[4];
};

// A sample that lies far beyond those of its colour around it, with the code that belongs there.
struct Suspect {
    int32_t row, column, mended, sure;
};

template <class T> struct DeepKernels {
    // Writes the nearest code to each sample.
    void (*encode)(const Mosaic<T> &mosaic, const Coding &coding, uint8_t *codes);

    // Each row of `out` begins with the model's answer for it, as bytes of RGB, and is replaced by samples.
    // The model's colours, plus the interpolated part that coding rounded or clipped away. If the model
    // took out noise, `variance` is what that adds to the curve of its answers, up to half as much again.
    // Otherwise it is negative, and slopes on which the model would see only the steps between codes are
    // interpolated from the samples.
    void (*deepen)(const Mosaic<T> &mosaic, const uint8_t *codes, const Coding &coding, float variance,
                   int start, int stop, T *out);
};

struct Kernels {
    DeepKernels<uint16_t> words;
    DeepKernels<float> floats;
    // `sigma` is that of the mosaic's noise, in codes.
    void (*find_suspects)(const Mosaic<uint8_t> &codes, int start, int stop, int sigma,
                          std::vector<Suspect> &found);
    // Writes each tile's energy in some waves: the sum of the squares of its products with them, after 128 is
    // taken from its samples. Tiles and waves have TILE values each.
    void (*weigh_waves)(const uint8_t *tiles, int tile_count, const int16_t *waves, int wave_count,
                        int64_t *energies);
};
using Version = void(Kernels *kernels);

} // namespace picosr::mosaic

PICOSR_VERSIONS(picosr::mosaic::Version, picosr_mosaic);
