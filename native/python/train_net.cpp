#include <nanobind/stl/tuple.h>

#include <vector>

#include "python/bind.h"
#include "stages/enlarge/enlarge.h"
#include "train/net/net.h"

namespace picosr {
namespace {

using namespace net_train;

// These are head, shifts, tables, tail, skip, gains, losses and exits, which may be empty.
using NetArrays = std::tuple<Array<const int8_t, 4>, Array<const int8_t, 3>, Array<const int8_t, 4>,
                             Array<const int8_t, 2>, Array<const int8_t, 4>, Array<const uint8_t, 1>,
                             Array<const uint8_t, 1>, Array<const uint8_t, 1>>;

// A network's tensors are joined as in a packed model, so that the engine's own check serves.
struct Net : picosr_net {
    explicit Net(const NetArrays &arrays) {
        const auto &[head, shifts, tables, tail, skip, gains, losses, exits] = arrays;
        const auto join = [&](const auto &...parts) {
            (data.insert(data.end(), parts.data(), parts.data() + parts.size()), ...);
        };
        join(tables, head, tail, skip, shifts, gains, losses, exits);
        const uint8_t sizes[] = {uint8_t(head.shape(1)), uint8_t(head.shape(0)), uint8_t(shifts.shape(0)),
                                 uint8_t(tail.shape(0)), exits.size() > 0};
        require(picosr_net_open(this, sizes, data.data(), data.size()),
                "the network's shapes or values are out of range");
    }
    std::vector<int8_t> data;
};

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
    const Net net(arrays);
    const Batch batch = describe_batch(net, inputs, states);
    require(has_shape(detail, batch.count, net.outputs, SIDE, SIDE), "the detail has the wrong shape");
    without_gil(forward, level(), batch, detail.data());
}

// `out` gets the gradients of head, tables, tail and skip, one after another.
void run_backward(const NetArrays &arrays, Array<const uint8_t, 4> inputs, Array<int8_t, 4> states,
                  Array<const float, 4> slopes, Array<const float, 4> detail_gradient, Array<float, 1> out) {
    const Net net(arrays);
    const Batch batch = describe_batch(net, inputs, states);
    const size_t tables = net.head - net.tables, head = net.tail - net.head;
    const size_t tail = net.skip - net.tail, skip = net.shifts - net.skip;
    require(slopes.size() == tables && has_shape(detail_gradient, batch.count, net.outputs, SIDE, SIDE) &&
                out.size() == head + tables + tail + skip,
            "the slopes or the gradients have the wrong shape");
    Backward *backward = choose_backward(level());
    nb::gil_scoped_release released;
    float *at = out.data();
    backward(batch, slopes.data(), detail_gradient.data(),
             {at, at + head, at + head + tables, at + head + tables + tail});
}

} // namespace

void bind_net_train(nb::module_ &m) {
    m.attr("NET_PATCH_SIDE") = SIDE;
    m.attr("NET_STATE_STRIDE") = STRIDE;
    m.def("net_filter", [](bool crisp, int scale) {
        require(scale >= 1 && scale <= PICOSR_MAX_SCALE, "the scale must be 1 to 4");
        nb::typed<nb::list, nb::typed<nb::tuple, int, nb::ellipsis>> phases;
        for (int phase = 0; phase < scale; phase++) {
            const int8_t *w = picosr_filter(crisp, scale, phase);
            phases.append(nb::make_tuple(w[0], w[1], w[2], w[3], w[4]));
        }
        return phases;
    });
    m.def("net_forward", &run_forward, any, any, exact, exact);
    m.def("net_backward", &run_backward, any, any, exact, any, any, exact);
}

} // namespace picosr
