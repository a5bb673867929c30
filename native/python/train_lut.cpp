#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/bind.h"
#include "train/lut/lut.h"

namespace picosr {
namespace {

using namespace lut_train;
using Patterns = Array<const int8_t, 3>;
using Planes = Array<const uint8_t, 3>;
using Matrix = Array<const float, 2>;

const Passes &passes() { return *PICOSR_CHOOSE(lut_passes, level())(); }

template <class A> auto *data_or_null(const std::optional<A> &array) {
    return array ? array->data() : nullptr;
}

// `out` is the stage's output or the gradient of that; its size gives the scale.
template <class Out>
Pass describe(const Planes &planes, const Patterns &patterns, const Matrix &table, float gain,
              const Out &out) {
    const size_t count = patterns.shape(0), height = planes.shape(1), width = planes.shape(2);
    require(count >= 1 && count <= PICOSR_LUT_MAX_PATTERNS && has_shape(patterns, count, 4, 2),
            "patterns must be n x 4 x 2, with n from 1 to 16");
    const size_t reach = picosr_lut_reach(patterns.data(), int(count));
    require(reach <= PICOSR_LUT_MAX_REACH, "a pattern reaches too far");
    require(std::min(height, width) > 2 * reach && planes.size() < 1 << 30,
            "the patches are of a wrong size");
    const size_t scale = out.shape(2) / (width - 2 * reach);
    require(scale >= 1 && scale <= PICOSR_MAX_SCALE &&
                has_shape(out, planes.shape(0), (height - 2 * reach) * scale, (width - 2 * reach) * scale),
            "the output has the wrong shape");
    int interval = 4;
    while (interval < 6 && size_t(picosr_lut_rows(interval)) != table.shape(0))
        interval++;
    require(size_t(picosr_lut_rows(interval)) == table.shape(0) && table.shape(1) <= 256 &&
                table.shape(1) >= count * block_columns(int(scale)),
            "the table has the wrong shape");
    return {interval,     int(scale),           int(count),  int(reach), int(table.shape(1)), patterns.data(),
            table.data(), int(planes.shape(0)), int(height), int(width), planes.data(),       gain};
}

void look_up(Planes planes, Patterns patterns, Matrix table, float gain, Array<float, 3> out) {
    const Pass pass = describe(planes, patterns, table, gain, out);
    without_gil(passes().look_up, pass, out.data());
}

void look_up_backward(Planes planes, Patterns patterns, Matrix table, float gain,
                      Array<const float, 3> gradient, Array<float, 2> table_gradient,
                      std::optional<Array<float, 3>> plane_gradient) {
    const Pass pass = describe(planes, patterns, table, gain, gradient);
    require(has_shape(table_gradient, table.shape(0), table.shape(1)) &&
                (!plane_gradient || has_shape(*plane_gradient, pass.batch, pass.height, pass.width)),
            "a gradient has the wrong shape");
    without_gil(passes().look_up_backward, pass, gradient.data(), table_gradient.data(),
                data_or_null(plane_gradient));
}

// Owns its matrix, so the indices are checked once.
class RowMixer {
  public:
    RowMixer(Array<const int32_t, 1> starts, Array<const int32_t, 1> sources, Array<const float, 1> weights)
        : starts(copy(starts)), sources(copy(sources)), weights(copy(weights)) {
        require(starts.size() && starts(0) == 0 && std::is_sorted(this->starts.begin(), this->starts.end()) &&
                    size_t(this->starts.back()) == sources.size() && weights.size() == sources.size(),
                "not a matrix in compressed rows");
        for (const int32_t source : this->sources) {
            require(source >= 0, "a source row is negative");
            source_rows = std::max(source_rows, size_t(source) + 1);
        }
    }

    void forward(Matrix in, std::optional<Array<const int8_t, 2>> base, Array<float, 2> out) const {
        const Mix mix = describe(in, base, out);
        without_gil(passes().mix, mix, in.data(), data_or_null(base), out.data());
    }

    void backward(Matrix gradient, std::optional<Matrix> clipped, Array<float, 2> in_gradient) const {
        const Mix mix = describe(in_gradient, clipped, gradient);
        without_gil(passes().mix_backward, mix, gradient.data(), data_or_null(clipped), in_gradient.data());
    }

  private:
    template <class T> static std::vector<T> copy(const Array<const T, 1> &array) {
        return {array.data(), array.data() + array.size()};
    }

    template <class In, class Extra, class Out>
    Mix describe(const In &in, const Extra &extra, const Out &out) const {
        const size_t rows = starts.size() - 1, columns = in.shape(1);
        require(columns == 4 || (columns % 16 == 0 && columns <= 256), "rows must be 4 or 16n floats wide");
        require(in.shape(0) >= source_rows && has_shape(out, rows, columns) &&
                    (!extra || has_shape(*extra, rows, columns)),
                "an array does not fit the matrix");
        return {int(rows), int(columns), starts.data(), sources.data(), weights.data()};
    }

    std::vector<int32_t> starts, sources;
    std::vector<float> weights;
    size_t source_rows = 0;
};

} // namespace

void bind_lut_train(nb::module_ &m) {
    m.def("lut_look_up", look_up, any, any, any, any, exact);
    m.def("lut_look_up_backward", look_up_backward, any, any, any, any, any, exact,
          nb::arg().noconvert().none());
    nb::class_<RowMixer>(m, "RowMixer")
        .def(nb::init<Array<const int32_t, 1>, Array<const int32_t, 1>, Array<const float, 1>>())
        .def("forward", &RowMixer::forward, any, nb::arg().none(), exact)
        .def("backward", &RowMixer::backward, any, nb::arg().none(), exact);
}

} // namespace picosr
