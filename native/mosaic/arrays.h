// A mosaic as Python passes it, checked for all that the kernels rely on.
#pragma once

#include <nanobind/stl/pair.h>

#include "bind.h"
#include "mosaic/cells.h"

namespace picosr {

using Site = std::pair<unsigned, unsigned>;

// The arguments of Demosaicer.fill.
template <class T>
mosaic::Mosaic<T> describe_mosaic(const Array<const T, 2> &samples, Site red, size_t start, size_t stop,
                                  const Array<T, 3> &out) {
    const size_t height = samples.shape(0), width = samples.shape(1);
    require(std::min(height, width) >= 2 && std::max(height, width) <= 1 << 24,
            "a mosaic's sides must be 2 to 16777216 pixels");
    require(red.first <= 1 && red.second <= 1, "red must lie within the first cell");
    require(start <= stop && stop <= height, "the band must lie within the mosaic");
    require(has_shape(out, stop - start, width, 3), "out has the wrong shape");
    return {samples.data(), int(height), int(width), int(red.first), int(red.second)};
}

} // namespace picosr
