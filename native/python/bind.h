// What the bindings of every kernel share. A binding checks each size and range that its kernel relies on.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>

#include "engine/isa.h"

namespace nb = nanobind;

namespace picosr {

template <class T, size_t Dims> using Array = nb::ndarray<T, nb::ndim<Dims>, nb::c_contig, nb::device::cpu>;

// An array that a kernel writes must be `exact`: a converted copy would take the result.
inline const auto any = nb::arg();
inline const auto exact = nb::arg().noconvert();

// A failure reaches Python as picosr.errors.UsageError.
inline void require(bool holds, const char *message) {
    if (!holds)
        throw std::invalid_argument(message);
}

template <class A, class... Sizes> bool has_shape(const A &array, Sizes... sizes) {
    size_t axis = 0;
    return ((array.shape(axis++) == size_t(sizes)) && ...);
}

template <class Kernel, class... Arguments> void without_gil(Kernel kernel, const Arguments &...arguments) {
    nb::gil_scoped_release released;
    kernel(arguments...);
}

// The level of kernels in use: the best that the CPU has, unless PICOSR_ISA or `select_isa` names another.
int level();

} // namespace picosr
