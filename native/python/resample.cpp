#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "kernels/average/average.h"
#include "kernels/resample/resample.h"
#include "kernels/stretch/stretch.h"
#include "python/bind.h"

namespace picosr {
namespace {

using Indices = Array<const int32_t, 2>;
using Weights = Array<const float, 2>;

// Scratch memory for one input sample of each row that a kernel works on.
union alignas(32) Column {
    float floats[PICOSR_RESAMPLE_LANES];
    int16_t words[PICOSR_STRETCH_ROWS];
};

picosr_taps checked_taps(const Indices &indices, const Weights &weights, size_t inputs) {
    require(indices.shape(1) > 0 && has_shape(weights, indices.shape(0), indices.shape(1)),
            "resample: each index needs one weight");
    require(std::all_of(indices.data(), indices.data() + indices.size(),
                        [=](int32_t index) { return index >= 0 && size_t(index) < inputs; }),
            "resample: a tap lies outside the image");
    return {indices.data(), weights.data(), indices.shape(0), indices.shape(1)};
}

template <class T, picosr_sample_type Type>
void resample(Array<const T, 3> image, Indices row_indices, Weights row_weights, Indices column_indices,
              Weights column_weights, Array<T, 3> out) {
    const size_t width = image.shape(1), channels = image.shape(2);
    const picosr_taps rows = checked_taps(row_indices, row_weights, image.shape(0));
    const picosr_taps columns = checked_taps(column_indices, column_weights, width);
    require(has_shape(out, rows.outputs, columns.outputs, channels), "resample: wrong output shape");

    const std::unique_ptr<Column[]> columns_of_block(new Column[width * channels]);
    float *scratch = reinterpret_cast<float *>(columns_of_block.get());
    const picosr_resampling job{Type, image.data(), width, channels, rows, columns, out.data(), scratch};
    without_gil(PICOSR_CHOOSE(picosr_resample, level()), &job);
}

// Gives each of `channels` interleaved channels taps of its own.
std::vector<picosr_tap> in_words(picosr_taps taps, size_t channels) {
    require(taps.count <= PICOSR_STRETCH_TAPS, "stretch: too many taps");
    std::vector<picosr_tap> words(taps.outputs * channels * taps.count);
    for (size_t i = 0; i < taps.outputs; i++)
        for (size_t k = 0, at = i * taps.count; k < taps.count; k++, at++) {
            const auto weight =
                int16_t(std::clamp(std::floor(taps.weights[at] * 16384 + 0.5f), -32767.f, 32767.f));
            for (size_t c = 0; c < channels; c++)
                words[(i * channels + c) * taps.count + k] = {int32_t(taps.indices[at] * channels + c),
                                                              {weight, weight}};
        }
    return words;
}

void stretch(Array<const uint8_t, 3> image, Indices row_indices, Weights row_weights, Indices column_indices,
             Weights column_weights, Array<uint8_t, 3> out) {
    const size_t channels = image.shape(2), length = image.shape(1) * channels;
    const picosr_taps rows = checked_taps(row_indices, row_weights, image.shape(0));
    const picosr_taps columns = checked_taps(column_indices, column_weights, image.shape(1));
    require(has_shape(out, rows.outputs, columns.outputs, channels) && length <= INT32_MAX,
            "stretch: wrong shape");

    const auto down = in_words(rows, 1), along = in_words(columns, channels);
    const std::unique_ptr<Column[]> scratch(new Column[length]);
    const picosr_stretching job{image.data(),  out.data(),
                                length,        columns.outputs * channels,
                                rows.outputs,  down.data(),
                                along.data(),  rows.count,
                                columns.count, reinterpret_cast<int16_t *>(scratch.get())};
    without_gil(PICOSR_CHOOSE(picosr_stretch, level()), &job);
}

template <class T>
void average(nb::ndarray<const T, nb::ndim<2>, nb::device::cpu> plane, int across, int down, int shift,
             Array<uint8_t, 2> out) {
    const int height = int(plane.shape(0)), width = int(plane.shape(1));
    require(width == 1 || plane.stride(1) == 1, "average: the rows have gaps");
    require(std::min(across, down) >= 1 && std::max(across, down) <= 16 && shift >= 0 && shift <= 16 &&
                has_shape(out, (height + down - 1) / down, (width + across - 1) / across),
            "average: wrong blocks or output shape");
    const auto *samples = reinterpret_cast<const uint8_t *>(plane.data());
    const ptrdiff_t row = plane.stride(0) * ptrdiff_t(sizeof(T));
    const picosr_averaging blocks{samples, row, width, height, sizeof(T), across, down, shift};
    without_gil(picosr_average, &blocks, out.data());
}

} // namespace

void bind_resample(nb::module_ &m) {
    m.def("average", average<uint8_t>, exact, any, any, any, exact);
    m.def("average", average<uint16_t>, exact, any, any, any, exact);
    m.attr("STRETCH_TAPS") = int(PICOSR_STRETCH_TAPS);
    m.def("stretch", stretch, exact, any, any, any, any, exact);
    m.def("resample", resample<uint8_t, PICOSR_UINT8>, exact, any, any, any, any, exact);
    m.def("resample", resample<uint16_t, PICOSR_UINT16>, exact, any, any, any, any, exact);
    m.def("resample", resample<float, PICOSR_FLOAT32>, exact, any, any, any, any, exact);
}

} // namespace picosr
