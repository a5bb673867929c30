#include "net/arrays.h"

namespace picosr {
namespace {

using namespace net_train;

Batch describe_batch(const picosr_net &net, const Array<const uint8_t, 4> &inputs,
                     const Array<int8_t, 4> &states) {
    const size_t count = inputs.shape(0);
    require(has_shape(inputs, count, net.planes, INPUT_SIDE, INPUT_SIDE) &&
                has_shape(states, count, net.layers + 1, net.channels, STRIDE),
            "the patches or their states have the wrong shape");
    return {&net, int(count), inputs.data(), states.data()};
}

void run_forward(const NetArrays &arrays, Array<const uint8_t, 4> inputs, Array<int8_t, 4> states,
                 Array<float, 4> detail) {
    const picosr_net net = describe_net(arrays);
    const Batch batch = describe_batch(net, inputs, states);
    require(has_shape(detail, batch.count, net.outputs, SIDE, SIDE), "the detail has the wrong shape");
    const picosr_net_kernels &chosen = *kernels().net;
    nb::gil_scoped_release released;
    forward(chosen, batch, detail.data());
}

// `out` gets the gradients of head, tables, tail and skip, one after another.
void run_backward(const NetArrays &arrays, Array<const uint8_t, 4> inputs, Array<int8_t, 4> states,
                  Array<const float, 4> slopes, Array<const float, 4> detail_gradient, Array<float, 1> out) {
    const picosr_net net = describe_net(arrays);
    const Batch batch = describe_batch(net, inputs, states);
    const size_t head = std::get<0>(arrays).size(), tables = std::get<2>(arrays).size();
    const size_t tail = std::get<3>(arrays).size(), skip = std::get<4>(arrays).size();
    require(slopes.size() == tables && has_shape(detail_gradient, batch.count, net.outputs, SIDE, SIDE) &&
                out.size() == head + tables + tail + skip,
            "the slopes or the gradients have the wrong shape");
    Backward *backward = kernels().net_backward;
    nb::gil_scoped_release released;
    float *at = out.data();
    backward(batch, slopes.data(), detail_gradient.data(),
             {at, at + head, at + head + tables, at + head + tables + tail});
}

} // namespace

void bind_net_train(nb::module_ &m) {
    const auto written = nb::arg().noconvert();
    m.attr("NET_PATCH_SIDE") = SIDE;
    m.attr("NET_STATE_STRIDE") = STRIDE;
    m.def("net_forward", &run_forward, nb::arg(), nb::arg(), written, written);
    m.def("net_backward", &run_backward, nb::arg(), nb::arg(), written, nb::arg(), nb::arg(), written);
}

} // namespace picosr
