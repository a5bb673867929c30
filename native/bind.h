// What the bindings of every kernel share. A binding checks each size and range that its kernel relies on.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>

#include "dispatch.h"

namespace nb = nanobind;

namespace picosr {

template <class T, size_t Dims> using Array = nb::ndarray<T, nb::ndim<Dims>, nb::c_contig, nb::device::cpu>;

// Reaches Python as picosr.errors.UsageError.
inline void require(bool holds, const char *message) {
    if (!holds)
        throw std::invalid_argument(message);
}

template <class A, class... Sizes> bool has_shape(const A &array, Sizes... sizes) {
    size_t axis = 0;
    return ((array.shape(axis++) == size_t(sizes)) && ...);
}

// The arguments of Model.run.
inline void require_band(const Array<const uint8_t, 3> &image, size_t start, size_t stop,
                         const Array<uint8_t, 3> &out, size_t scale) {
    const size_t height = image.shape(0), width = image.shape(1), channels = image.shape(2);
    require(width >= 1 && width <= 1 << 24 && height >= 1 && height <= 1 << 24,
            "an image's sides must be 1 to 16777216 pixels");
    require(channels == 1 || channels == 3, "an image must have 1 or 3 channels");
    require(start <= stop && stop <= height, "the band must lie within the image");
    require(has_shape(out, (stop - start) * scale, width * scale, channels), "out has the wrong shape");
}

} // namespace picosr
