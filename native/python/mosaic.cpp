#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "kernels/mosaic/bilinear.h"
#include "kernels/mosaic/deep.h"
#include "python/bind.h"

namespace picosr {
namespace {

using Site = std::pair<unsigned, unsigned>;

// The tuple `picosr.pipeline.coding.Coding.native`: black, the spans, the limits, the curve, the nearest
// codes, and the curve's formula.
using Curve = nb::ndarray<const float, nb::shape<256>, nb::c_contig, nb::device::cpu>;
using CodingFields = std::tuple<float, std::tuple<float, float, float>, std::pair<float, float>, Curve,
                                Array<const uint8_t, 1>, uint8_t, std::array<float, 4>>;

mosaic::Coding describe_coding(const CodingFields &fields) {
    const auto &[black, spans, limits, curve, nearest, knee, terms] = fields;
    const auto [red, green, blue] = spans;
    require(has_shape(nearest, mosaic::ROOTS), "the table of nearest codes has the wrong shape");
    return {black,        {red, green, blue}, limits.first, limits.second,
            curve.data(), nearest.data(),     knee,         {terms[0], terms[1], terms[2], terms[3]}};
}

mosaic::Kernels kernels() {
    mosaic::Kernels chosen;
    PICOSR_CHOOSE(picosr_mosaic, level())(&chosen);
    return chosen;
}

template <class T> mosaic::DeepKernels<T> deep_kernels() {
    if constexpr (std::is_integral_v<T>)
        return kernels().words;
    else
        return kernels().floats;
}

template <class T> mosaic::Mosaic<T> describe_samples(const Array<const T, 2> &samples, Site red) {
    const size_t height = samples.shape(0), width = samples.shape(1);
    require(std::max(height, width) <= PICOSR_MAX_SIDE, "a mosaic's sides must be at most 16777216 pixels");
    require(red.first <= 1 && red.second <= 1, "red must lie within the first cell");
    return {samples.data(), int(height), int(width), int(red.first), int(red.second)};
}

template <class T>
mosaic::Mosaic<T> describe_band(const Array<const T, 2> &samples, Site red, size_t start, size_t stop) {
    require(std::min(samples.shape(0), samples.shape(1)) >= 2, "a mosaic's sides must be at least 2 pixels");
    require(start <= stop && stop <= samples.shape(0), "the band must lie within the mosaic");
    return describe_samples(samples, red);
}

template <class T>
void bilinear(Array<const T, 2> samples, Site red, size_t start, size_t stop, Array<T, 3> out) {
    const auto mosaic = describe_band(samples, red, start, stop);
    require(has_shape(out, stop - start, mosaic.width, 3), "out has the wrong shape");
    nb::gil_scoped_release released;
    mosaic::bilinear_band(mosaic, int(start), int(stop), out.data());
}

template <class T>
void encode(Array<const T, 2> samples, Site red, CodingFields fields, Array<uint8_t, 2> codes) {
    const auto mosaic = describe_samples(samples, red);
    require(has_shape(codes, mosaic.height, mosaic.width), "the codes have the wrong shape");
    const auto coding = describe_coding(fields);
    const auto kernel = deep_kernels<T>().encode;
    nb::gil_scoped_release released;
    kernel(mosaic, coding, codes.data());
}

template <class T>
void deepen(Array<const T, 2> samples, Site red, size_t start, size_t stop, Array<T, 3> out,
            Array<const uint8_t, 2> codes, CodingFields fields, float variance) {
    const auto mosaic = describe_band(samples, red, start, stop);
    require(has_shape(codes, mosaic.height, mosaic.width) && has_shape(out, stop - start, mosaic.width, 3),
            "the codes or out have the wrong shape");
    const auto coding = describe_coding(fields);
    const auto kernel = deep_kernels<T>().deepen;
    nb::gil_scoped_release released;
    kernel(mosaic, codes.data(), coding, variance, int(start), int(stop), out.data());
}

// Each suspect is four int32 values.
nb::bytes suspects(Array<const uint8_t, 2> codes, Site red, size_t start, size_t stop, uint8_t sigma) {
    const auto mosaic = describe_band(codes, red, start, stop);
    const auto kernel = kernels().find_suspects;
    std::vector<mosaic::Suspect> found;
    {
        nb::gil_scoped_release released;
        kernel(mosaic, int(start), int(stop), sigma, found);
    }
    return nb::bytes(found.data(), found.size() * sizeof(mosaic::Suspect));
}

void weigh_waves(Array<const uint8_t, 2> tiles, Array<const int16_t, 2> waves, Array<int64_t, 1> energies) {
    require(has_shape(tiles, energies.shape(0), mosaic::TILE) && waves.shape(1) == mosaic::TILE,
            "the tiles, the waves or the energies have the wrong shape");
    kernels().weigh_waves(tiles.data(), int(tiles.shape(0)), waves.data(), int(waves.shape(0)),
                          energies.data());
}

} // namespace

void bind_mosaic(nb::module_ &m) {
    m.def("mosaic_bilinear", bilinear<uint8_t>, exact, any, any, any, exact);
    m.def("mosaic_bilinear", bilinear<uint16_t>, exact, any, any, any, exact);
    m.def("mosaic_bilinear", bilinear<float>, exact, any, any, any, exact);
    m.def("mosaic_encode", encode<uint16_t>, exact, any, any, exact);
    m.def("mosaic_encode", encode<float>, exact, any, any, exact);
    m.def("mosaic_weigh_waves", weigh_waves, exact, exact, exact);
    m.def("mosaic_suspects", suspects);
    m.def("mosaic_deepen", deepen<uint16_t>, exact, any, any, any, exact, any, any, any);
    m.def("mosaic_deepen", deepen<float>, exact, any, any, any, exact, any, any, any);
}

} // namespace picosr
