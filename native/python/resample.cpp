#include <algorithm>
#include <memory>

#include "kernels/resample/resample.h"
#include "python/bind.h"

namespace picosr {
namespace {

using Indices = Array<const int32_t, 2>;
using Weights = Array<const float, 2>;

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

    struct alignas(32) Column {
        float lanes[PICOSR_RESAMPLE_LANES];
    };
    const std::unique_ptr<Column[]> columns_of_block(new Column[width * channels]);
    float *scratch = reinterpret_cast<float *>(columns_of_block.get());
    const picosr_resampling job{Type, image.data(), width, channels, rows, columns, out.data(), scratch};
    without_gil(PICOSR_CHOOSE(picosr_resample, level()), &job);
}

} // namespace

void bind_resample(nb::module_ &m) {
    m.def("resample", resample<uint8_t, PICOSR_UINT8>, exact, any, any, any, any, exact);
    m.def("resample", resample<uint16_t, PICOSR_UINT16>, exact, any, any, any, any, exact);
    m.def("resample", resample<float, PICOSR_FLOAT32>, exact, any, any, any, any, exact);
}

} // namespace picosr
