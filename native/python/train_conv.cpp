#include <nanobind/stl/optional.h>

#include <algorithm>
#include <memory>

#include "python/bind.h"
#include "train/conv/conv.h"

namespace picosr {
namespace {

using namespace conv_block;
using Maps = Array<float, 4>;
using Given = Array<const float, 4>;
using Filters = Array<const float, 3>;

// A batch of images and their results.
struct Batch {
    Batch(const Given &x, size_t outputs)
        : shape{int(x.shape(1)), int(x.shape(2)), int(x.shape(3)), int(outputs)}, count(x.shape(0)),
          in(x.shape(1) * x.shape(2) * x.shape(3)), out(x.shape(1) * x.shape(2) * outputs) {
        require(x.shape(1) < 1 << 16 && x.shape(2) < 1 << 16, "the maps are too large");
        for (const size_t channels : {x.shape(3), outputs})
            require(channels && channels % 8 == 0 && channels < 1 << 14, "the channels do not fit");
    }

    template <class A> void require_map(const A &map, int channels) const {
        require(has_shape(map, count, shape.height, shape.width, channels), "a map has the wrong shape");
    }

    const Shape shape;
    const size_t count, in, out;
};

void forward(Given x, Filters filters, Array<const float, 1> biases, std::optional<Given> residual, bool relu,
             float step, Maps y) {
    const Batch batch(x, biases.size());
    const Shape &shape = batch.shape;
    require(has_shape(filters, POINTS, shape.inputs, shape.outputs), "the filters have the wrong shape");
    batch.require_map(y, shape.outputs);
    if (residual)
        batch.require_map(*residual, shape.outputs);
    const auto kernel = PICOSR_CHOOSE(conv_forward, level());
    nb::gil_scoped_release released;
    for (size_t i = 0; i < batch.count; i++)
        kernel(shape, x.data() + i * batch.in, filters.data(), biases.data(),
               residual ? residual->data() + i * batch.out : nullptr, relu, step, y.data() + i * batch.out);
}

// Without `of_z`, one image's is kept at a time.
void backward(Filters turned, Given x, std::optional<Given> y, Given of_y, std::optional<Maps> of_z,
              Maps of_x, Array<float, 3> of_turned, Array<float, 1> of_biases) {
    const Batch batch(x, of_biases.size());
    const Shape &shape = batch.shape;
    require(has_shape(turned, POINTS, shape.outputs, shape.inputs) &&
                has_shape(of_turned, POINTS, shape.outputs, shape.inputs),
            "the filters have the wrong shape");
    batch.require_map(of_y, shape.outputs);
    batch.require_map(of_x, shape.inputs);
    if (y)
        batch.require_map(*y, shape.outputs);
    if (of_z)
        batch.require_map(*of_z, shape.outputs);
    const auto kernel = PICOSR_CHOOSE(conv_backward, level());
    nb::gil_scoped_release released;
    const std::unique_ptr<float[]> one(new float[batch.out]);
    std::fill_n(of_turned.data(), of_turned.size(), 0.f);
    std::fill_n(of_biases.data(), of_biases.size(), 0.f);
    for (size_t i = 0; i < batch.count; i++)
        kernel(shape, x.data() + i * batch.in, turned.data(), y ? y->data() + i * batch.out : nullptr,
               of_y.data() + i * batch.out, of_z ? of_z->data() + i * batch.out : one.get(),
               of_x.data() + i * batch.in, of_turned.data(), of_biases.data());
}

} // namespace

void bind_conv_block(nb::module_ &m) {
    m.def("conv_forward", &forward, any, any, any, nb::arg().none(), any, any, exact);
    m.def("conv_backward", &backward, any, any, nb::arg().none(), any, nb::arg().noconvert().none(), exact,
          exact, exact);
}

} // namespace picosr
