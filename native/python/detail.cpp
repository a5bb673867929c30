#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/detail/detail.h"
#include "python/bind.h"

namespace picosr {
namespace {

using Floats = Array<const float, 3>;
using Counts = Array<const int64_t, 1>;

void weigh_detail(Floats padded, Array<float, 3> weights) {
    const size_t height = weights.shape(0), width = weights.shape(1), channels = weights.shape(2);
    require(has_shape(padded, height + 4, width + 4, channels), "detail: wrong padding");
    std::vector<float> bends((height + 2) * (width + 2) * channels);
    without_gil(picosr_weigh_detail, padded.data(), height, width, channels, bends.data(), weights.data());
}

size_t total(const Counts &counts) {
    const int64_t *begin = counts.data(), *end = begin + counts.size();
    require(std::all_of(begin, end, [](int64_t n) { return n >= 0 && n <= 65536; }), "detail: wrong counts");
    return std::accumulate(begin, end, size_t(0));
}

template <class T>
void add_detail(Array<const uint8_t, 3> coarse, Floats plain, Floats precise, Floats weights, Counts down,
                Counts across, float step, float low, float high, Array<T, 3> out) {
    const size_t channels = weights.shape(2), height = total(down), width = total(across);
    const auto fits = [&](const auto &...arrays) {
        return (has_shape(arrays, height, width, channels) && ...);
    };
    require(has_shape(weights, down.size(), across.size()) && fits(coarse, plain, precise, out),
            "detail: the shapes differ");
    std::vector<float> scratch(width * channels);
    const picosr_detailing job{down.size(),  across.size(),  channels,       weights.data(),
                               down.data(),  across.data(),  scratch.size(), coarse.data(),
                               plain.data(), precise.data(), step,           low,
                               high,         scratch.data()};
    if constexpr (std::is_same_v<T, float>)
        without_gil(picosr_add_detail, &job, out.data(), nullptr);
    else
        without_gil(picosr_add_detail, &job, nullptr, out.data());
}

} // namespace

void bind_detail(nb::module_ &m) {
    m.def("weigh_detail", weigh_detail, any, exact);
    m.def("add_detail", add_detail<uint16_t>, any, any, any, any, any, any, any, any, any, exact);
    m.def("add_detail", add_detail<float>, any, any, any, any, any, any, any, any, any, exact);
}

} // namespace picosr
