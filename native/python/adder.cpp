#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "kernels/adder/adder.h"
#include "python/bind.h"

namespace picosr {
namespace {

// Height x width x channels, which may be a crop of a larger array.
using Plane = nb::ndarray<const uint8_t, nb::ndim<3>, nb::device::cpu>;
using Terms = std::vector<std::pair<Plane, int32_t>>;

void require_whole_rows(const Plane &plane) {
    require((plane.shape(2) == 1 || plane.stride(2) == 1) &&
                (plane.shape(1) == 1 || plane.stride(1) == int64_t(plane.shape(2))),
            "a plane's rows must be contiguous");
}

template <class Out> picosr_adder_row first_row(const Plane &in, size_t size, const Out &out) {
    require_whole_rows(in);
    require(size >= 1 && size <= 7 && in.shape(2) >= 1 && size * size * in.shape(2) <= PICOSR_ADDER_MAX_TAPS,
            "the filter is too large");
    require(has_shape(in, out.shape(0) + size - 1, out.shape(1) + size - 1) && in.shape(1) < 1 << 16 &&
                out.shape(2) < 1 << 14,
            "out has the wrong shape");
    return {in.data(), in.stride(0), int(out.shape(1)), int(size), int(in.shape(2)), int(out.shape(2))};
}

size_t taps_of(const picosr_adder_row &row) { return size_t(row.size) * row.size * row.inputs; }

auto filter_of(const picosr_adder_row &row, const Array<const uint8_t, 4> &weights) {
    require(row.inputs % 8 == 0 && row.outputs % 8 == 0 &&
                has_shape(weights, row.outputs / 8, taps_of(row) / 8, 8, 8),
            "the adder's weights have the wrong shape");
    return PICOSR_CHOOSE(picosr_distances, level());
}

auto filter_of(const picosr_adder_row &row, const Array<const int16_t, 2> &weights) {
    require(has_shape(weights, row.outputs, (taps_of(row) + 15) / 16 * 16) &&
                std::all_of(weights.data(), weights.data() + weights.size(),
                            [](int weight) { return std::abs(weight) <= PICOSR_ADDER_MAX_WEIGHT; }),
            "the convolution's weights have the wrong shape or range");
    return PICOSR_CHOOSE(picosr_products, level());
}

template <class Weights>
void layer(Plane in, size_t size, Weights weights, Array<const int32_t, 1> gains,
           Array<const int64_t, 1> biases, const Terms &terms, Array<const uint8_t, 1> table,
           Array<uint8_t, 3> out) {
    picosr_adder_row row = first_row(in, size, out);
    const auto filter = filter_of(row, weights);
    require(has_shape(gains, row.outputs) && has_shape(biases, row.outputs) &&
                has_shape(table, PICOSR_ADDER_TABLE) && terms.size() <= 2,
            "the layer's gains, biases, table or terms have the wrong shape");
    picosr_adder_ending ending{gains.data(), biases.data(), table.data(), int(terms.size()), {}, {}};
    for (const auto &[term, gain] : terms) {
        require_whole_rows(term);
        require(has_shape(term, out.shape(0), out.shape(1), out.shape(2)), "a term has the wrong shape");
    }
    const auto finish = PICOSR_CHOOSE(picosr_finish, level());
    nb::gil_scoped_release released;
    std::vector<int32_t> sums(size_t(row.width) * row.outputs);
    for (ptrdiff_t y = 0; y < ptrdiff_t(out.shape(0)); y++) {
        row.pixels = in.data() + y * row.stride;
        for (int t = 0; t < ending.terms; t++) {
            ending.term_rows[t] = terms[t].first.data() + y * terms[t].first.stride(0);
            ending.term_gains[t] = terms[t].second;
        }
        filter(&row, weights.data(), sums.data());
        finish(&ending, row.width, row.outputs, sums.data(), out.data() + y * sums.size());
    }
}

void last_layer(Plane in, size_t size, Array<const int16_t, 2> weights, Array<int32_t, 3> out) {
    picosr_adder_row row = first_row(in, size, out);
    const auto filter = filter_of(row, weights);
    nb::gil_scoped_release released;
    for (ptrdiff_t y = 0; y < ptrdiff_t(out.shape(0)); y++) {
        row.pixels = in.data() + y * row.stride;
        filter(&row, weights.data(), out.data() + y * row.width * row.outputs);
    }
}

} // namespace

void bind_adder(nb::module_ &m) {
    m.def("adder_layer", &layer<Array<const uint8_t, 4>>, any, any, exact, any, any, any, any, exact);
    m.def("adder_layer", &layer<Array<const int16_t, 2>>, any, any, exact, any, any, any, any, exact);
    m.def("adder_last_layer", &last_layer, any, any, any, exact);
}

} // namespace picosr
