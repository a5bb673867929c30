// A table network as Python passes it, checked for all that the kernels rely on.
#pragma once

#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "bind.h"

namespace picosr {

// Head, shifts, tables, tail, skip, gains and losses.
using NetArrays =
    std::tuple<Array<const int8_t, 4>, Array<const int8_t, 3>, Array<const int8_t, 4>, Array<const int8_t, 2>,
               Array<const int8_t, 4>, Array<const uint8_t, 1>, Array<const uint8_t, 1>>;

inline picosr_net describe_net(const NetArrays &arrays) {
    const auto &[head, shifts, tables, tail, skip, gains, losses] = arrays;
    const size_t channels = head.shape(0), planes = head.shape(1), layers = shifts.shape(0),
                 outputs = tail.shape(0);
    require(planes >= 1 && planes <= PICOSR_NET_MAX_PLANES && channels >= 8 && channels % 8 == 0 &&
                channels <= PICOSR_NET_MAX_CHANNELS && layers >= 1 && layers <= PICOSR_NET_MAX_LAYERS &&
                outputs >= 1 && outputs <= PICOSR_NET_MAX_OUTPUTS,
            "the network's size is out of range");
    require(has_shape(head, channels, planes, 3, 3) && has_shape(shifts, layers, channels, 2) &&
                has_shape(tables, layers, channels, channels, PICOSR_NET_LEVELS) &&
                has_shape(tail, outputs, channels) && has_shape(skip, outputs, planes, 5, 5) &&
                has_shape(gains, PICOSR_NET_LEVELS) && has_shape(losses, PICOSR_NET_LEVELS),
            "the network's shapes do not agree");
    require(
        std::all_of(shifts.data(), shifts.data() + shifts.size(), [](int s) { return s >= -1 && s <= 1; }),
        "a shift must be -1, 0 or 1");
    return {int(planes),   int(channels), int(layers), int(outputs), head.data(),  shifts.data(),
            tables.data(), tail.data(),   skip.data(), gains.data(), losses.data()};
}

} // namespace picosr
