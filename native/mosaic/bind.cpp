#include "lut/lut.h"
#include "mosaic/arrays.h"
#include "mosaic/cell_table.h"
#include "mosaic/deep.h"

namespace picosr {
namespace {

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

void cell_table(Array<const int8_t, 4> table, Array<const uint8_t, 2> cells, Array<uint8_t, 3> planes) {
    const size_t height = cells.shape(0), width = cells.shape(1);
    require(has_shape(table, picosr_lut_rows(PICOSR_CELL_INTERVAL), 3, 2, 2),
            "the table has the wrong shape");
    require(height % 2 == 0 && width % 2 == 0 && width <= 1 << 25 && has_shape(planes, 3, height, width),
            "the mosaic must be whole cells, and the planes of its size");
    nb::gil_scoped_release released;
    for (size_t at = 0; at < cells.size(); at += 2 * width)
        picosr_cell_row(table.data(), cells.data() + at, int(width / 2), planes.data() + at, width,
                        cells.size());
}

} // namespace

void bind_mosaic(nb::module_ &m) {
    const auto in = nb::arg();
    const auto exact = nb::arg().noconvert();
    m.def("mosaic_bilinear", bilinear<uint8_t>, exact, in, in, in, exact);
    m.def("mosaic_bilinear", bilinear<uint16_t>, exact, in, in, in, exact);
    m.def("mosaic_bilinear", bilinear<float>, exact, in, in, in, exact);
    m.def("mosaic_deepen", deepen<uint16_t>, exact, in, in, in, exact, in, in, in, in, in);
    m.def("mosaic_deepen", deepen<float>, exact, in, in, in, exact, in, in, in, in, in);
    m.def("mosaic_cell_table", cell_table, in, in, exact);
}

} // namespace picosr
