#include <nanobind/stl/array.h>

#include "python/bind.h"
#include "train/adder/adder.h"

namespace picosr {
namespace {

using namespace adder_float;
using Tensor = Array<const float, 4>;
using Pair = std::array<int, 2>;

template <class Y>
Layer describe(const Tensor &x, const Tensor &weights, const Y &y, Pair stride, Pair padding) {
    const auto axis = [&](int i) {
        const size_t in = x.shape(i + 1), size = weights.shape(i + 1);
        require(stride[i] >= 1 && padding[i] >= 0 && padding[i] < 1 << 20 && in < 1 << 28 && size >= 1 &&
                    size < 1 << 10 && size <= in + 2 * padding[i] &&
                    y.shape(i + 1) == (in + 2 * padding[i] - size) / stride[i] + 1,
                "the adder's input, filter and output do not fit");
        return Axis{int(in), int(y.shape(i + 1)), int(size), stride[i], padding[i]};
    };
    const size_t inputs = x.shape(3), outputs = weights.shape(0);
    const size_t groups = weights.shape(3) ? inputs / weights.shape(3) : 0;
    require(groups && groups * weights.shape(3) == inputs && outputs && outputs % groups == 0 &&
                inputs < 1 << 24 && outputs < 1 << 24 && y.shape(0) == x.shape(0) && y.shape(3) == outputs,
            "the adder's channels do not fit");
    return {axis(0), axis(1), int(inputs), int(outputs), int(groups), x.data(), weights.data()};
}

void require_pixels(size_t start, size_t stop, const Array<float, 4> &out) {
    require(start <= stop && stop <= out.size() / out.shape(3), "the pixels must lie within the result");
}

void run_forward(Tensor x, Tensor weights, Pair stride, Pair padding, size_t start, size_t stop,
                 Array<float, 4> y) {
    const Layer layer = describe(x, weights, y, stride, padding);
    require_pixels(start, stop, y);
    without_gil(PICOSR_CHOOSE(adder_forward, level()), layer, start, stop, y.data());
}

void run_backward(Tensor x, Tensor weights, Tensor of_y, Pair stride, Pair padding, size_t start, size_t stop,
                  Array<float, 4> of_x) {
    const Layer layer = describe(x, weights, of_y, stride, padding);
    require(has_shape(of_x, x.shape(0), x.shape(1), x.shape(2), x.shape(3)), "out has the wrong shape");
    require_pixels(start, stop, of_x);
    without_gil(PICOSR_CHOOSE(adder_backward, level()), layer, of_y.data(), start, stop, of_x.data());
}

} // namespace

void bind_adder_float(nb::module_ &m) {
    m.def("adder_forward", &run_forward, any, any, any, any, any, any, exact);
    m.def("adder_backward", &run_backward, any, any, any, any, any, any, any, exact);
}

} // namespace picosr
