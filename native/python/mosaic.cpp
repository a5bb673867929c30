#include <nanobind/stl/pair.h>

#include "kernels/mosaic/deep.h"
#include "python/bind.h"

namespace picosr {
namespace {

using Site = std::pair<unsigned, unsigned>;

template <class T>
mosaic::Mosaic<T> describe_mosaic(const Array<const T, 2> &samples, Site red, size_t start, size_t stop,
                                  const Array<T, 3> &out) {
    const size_t height = samples.shape(0), width = samples.shape(1);
    require(std::min(height, width) >= 2 && std::max(height, width) <= PICOSR_MAX_SIDE,
            "a mosaic's sides must be 2 to 16777216 pixels");
    require(red.first <= 1 && red.second <= 1, "red must lie within the first cell");
    require(start <= stop && stop <= height, "the band must lie within the mosaic");
    require(has_shape(out, stop - start, width, 3), "out has the wrong shape");
    return {samples.data(), int(height), int(width), int(red.first), int(red.second)};
}

template <class T>
void bilinear(Array<const T, 2> samples, Site red, size_t start, size_t stop, Array<T, 3> out) {
    const auto mosaic = describe_mosaic(samples, red, start, stop, out);
    nb::gil_scoped_release released;
    mosaic::bilinear_band(mosaic, int(start), int(stop), out.data());
}

template <class T>
void deepen(Array<const T, 2> samples, Site red, size_t start, size_t stop, Array<T, 3> out,
            Array<const uint8_t, 2> codes, Array<const uint8_t, 3> answer, Array<const float, 1> values,
            Array<const float, 1> steps, std::pair<float, float> limits) {
    const auto mosaic = describe_mosaic(samples, red, start, stop, out);
    require(has_shape(codes, mosaic.height, mosaic.width) &&
                has_shape(answer, stop - start, mosaic.width, 3) && has_shape(values, 256) &&
                has_shape(steps, 256),
            "the coded mosaic has the wrong shape");
    nb::gil_scoped_release released;
    mosaic::deepen_band(
        mosaic, {codes.data(), answer.data(), values.data(), steps.data(), limits.first, limits.second},
        int(start), int(stop), out.data());
}

} // namespace

void bind_mosaic(nb::module_ &m) {
    m.def("mosaic_bilinear", bilinear<uint8_t>, exact, any, any, any, exact);
    m.def("mosaic_bilinear", bilinear<uint16_t>, exact, any, any, any, exact);
    m.def("mosaic_bilinear", bilinear<float>, exact, any, any, any, exact);
    m.def("mosaic_deepen", deepen<uint16_t>, exact, any, any, any, exact, any, any, any, any, any);
    m.def("mosaic_deepen", deepen<float>, exact, any, any, any, exact, any, any, any, any, any);
}

} // namespace picosr
