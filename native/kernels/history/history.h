// The per-pixel work of merging a video's earlier frames into the next. `pipeline/history.py` has the method.
// Every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/isa.h"

namespace picosr::history {

constexpr int BITS = 13;   // A sample is held in 32nds of an 8-bit level.
constexpr int MARGIN = 32; // The samples around a plane, which repeat its edges.
constexpr int BLOCK = 8;   // The pitch of motion vectors. Each moves a window of twice this side.
constexpr int CELL = 4;    // The side of the squares that have an energy and a gain.
constexpr int BANDS = 5;   // A difference has three fine bands, a low one, and the coarse part of that.
constexpr int PHASES = 32; // The steps of a motion vector in one sample.

// Both sides are multiples of 16.
struct Plane {
    int16_t *origin;
    ptrdiff_t row;
    int width, height;

    int16_t *at(int x, int y) const { return origin + y * row + x; }
};

// Where a window lies in the earlier frame, relative to its place in the present one.
struct Motion {
    int16_t x, y;
};

// A vector for each corner of each block: width / BLOCK + 1 across.
struct Flow {
    Motion *vectors;
    int across, down;
};

// A frame's own samples: bytes, or words if they have more than 8 bits.
struct Samples {
    void *first;
    ptrdiff_t row;
    int width, height, bits;
};

struct Kernels {
    // These convert one plane, or R, G and B. Those are held as their mean, (R - B) / 2 and (R - 2 G + B)
    // / 4.
    void (*take)(const Samples *from, const Plane *to, int count);
    void (*give)(const Plane *from, const Samples *to, int count);
    void (*halve)(Plane from, Plane to);
    // Finds each window's motion, starting from that of the `coarser` size and from that of the frame before.
    // The `past` is of a plane that is `zoom` times as large. Only with a zoom of 1 are the vectors
    // fractions.
    void (*match)(Plane now, Plane before, Flow coarser, Flow past, int zoom, Flow found);
    // Moves `before` by the flow of a plane that has so many samples for each of its own. The windows
    // overlap.
    void (*warp)(Plane before, Flow flow, int across, int down, bool is_sharp, Plane moved);
    // Splits `now` less `base` into its bands. Gives the coarse band as cells' `means`, and
    // each band's mean square around each cell. The cells are in 8-bit levels.
    void (*split)(Plane now, Plane base, float *energies, float *means);
    // Adds those bands to `base`, each times its cells' gains, which are from 0 to 1.
    void (*mix)(Plane now, Plane base, const float *gains, const float *means, Plane out);
};

} // namespace picosr::history

typedef const picosr::history::Kernels *picosr_history_kernels();
PICOSR_VERSIONS(picosr_history_kernels, picosr_history);
