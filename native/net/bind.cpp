#include "mosaic/arrays.h"
#include "net/arrays.h"
#include "net/band.h"

namespace picosr {
namespace {

void upscale(const NetArrays &arrays, int scale, Array<const uint8_t, 3> image, size_t start, size_t stop,
             Array<uint8_t, 3> out) {
    const picosr_net net = describe_net(arrays);
    require(scale >= 2 && scale <= 4 && net.planes == 1 && net.outputs == scale * scale,
            "the network does not fit the scale");
    require_band(image, start, stop, out, scale);
    const picosr_net_kernels &chosen = *kernels().net;
    nb::gil_scoped_release released;
    net::upscale_band(net, chosen, scale, image.data(), int(image.shape(0)), int(image.shape(1)),
                      int(image.shape(2)), int(start), int(stop), out.data());
}

void demosaic(const NetArrays &arrays, Array<const uint8_t, 2> samples, Site red, size_t start, size_t stop,
              Array<uint8_t, 3> out) {
    const picosr_net net = describe_net(arrays);
    require(net.planes == 4 && net.outputs == 8, "the network does not fit a mosaic");
    const auto mosaic = describe_mosaic(samples, red, start, stop, out);
    const picosr_net_kernels &chosen = *kernels().net;
    nb::gil_scoped_release released;
    net::demosaic_band(net, chosen, mosaic, int(start), int(stop), out.data());
}

} // namespace

void bind_net(nb::module_ &m) {
    m.def("net_demosaic", &demosaic, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg().noconvert());
    m.def("net_upscale", &upscale, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg().noconvert());
    m.def("net_cubic", [](int scale) {
        require(scale >= 2 && scale <= 4, "the scale must be 2, 3 or 4");
        nb::list phases;
        for (int phase = 0; phase < scale; phase++) {
            const int8_t *w = picosr_net_cubic[scale - 2][phase];
            phases.append(picosr_net_first_tap(scale, phase) == -2
                              ? nb::make_tuple(w[0], w[1], w[2], w[3], 0)
                              : nb::make_tuple(0, w[0], w[1], w[2], w[3]));
        }
        return phases;
    });
}

} // namespace picosr
