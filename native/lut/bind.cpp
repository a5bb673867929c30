#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bind.h"
#include "lut/engine.h"

namespace picosr {
namespace {

using StageArrays = std::pair<Array<const int8_t, 3>, Array<const int8_t, 4>>;

picosr_lut_stage describe(const StageArrays &arrays, bool last) {
    const auto &[patterns, tables] = arrays;
    const size_t count = patterns.shape(0), scale = tables.shape(2);
    int interval = 4;
    while (interval < 6 && size_t(picosr_lut_rows(interval)) != tables.shape(1))
        interval++;
    require(count >= 1 && count <= PICOSR_LUT_MAX_PATTERNS && has_shape(patterns, count, 4, 2),
            "patterns must be n x 4 x 2, with n from 1 to 16");
    require(scale >= 1 && scale <= (last ? PICOSR_LUT_MAX_SCALE : 1) &&
                has_shape(tables, count, picosr_lut_rows(interval), scale, scale),
            "tables must be patterns x rows x scale x scale");
    const picosr_lut_stage stage{interval, int(scale), last, int(count), patterns.data(), tables.data()};
    require(picosr_lut_reach(&stage) <= PICOSR_LUT_MAX_REACH, "a pattern reaches too far");
    return stage;
}

std::vector<picosr_lut_stage> describe(const std::vector<StageArrays> &arrays) {
    require(!arrays.empty(), "a model needs a stage");
    std::vector<picosr_lut_stage> stages;
    for (const StageArrays &stage : arrays)
        stages.push_back(describe(stage, &stage == &arrays.back()));
    return stages;
}

class LutEngine {
  public:
    explicit LutEngine(std::vector<StageArrays> stages)
        : arrays(std::move(stages)), engine(describe(arrays)) {}

    void run(Array<const uint8_t, 3> image, size_t start, size_t stop, Array<uint8_t, 3> out) const {
        require_band(image, start, stop, out, engine.scale());
        const size_t height = image.shape(0), width = image.shape(1), channels = image.shape(2);
        const lut::RowOps *ops = kernels().lut;
        nb::gil_scoped_release released;
        engine.run(ops,
                   {image.data(), int(height), int(width), int(channels), int(start), int(stop), out.data()});
    }

  private:
    std::vector<StageArrays> arrays;
    lut::Engine engine;
};

} // namespace

void bind_lut(nb::module_ &m) {
    nb::class_<LutEngine>(m, "LutEngine")
        .def(nb::init<std::vector<StageArrays>>())
        .def("run", &LutEngine::run, nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert());
}

} // namespace picosr
