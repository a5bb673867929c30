// These routines are portable, and have no second version. They are here for the sanitizers, and must keep
// the measured samples or give a flat mosaic back.
#include "check/check.h"
#include "mosaic/cell_table.h"
#include "mosaic/deep.h"

namespace picosr::check {
namespace {

void check_deep(const Kernels &, const Kernels &, Random &random) {
    const int height = random.between(2, 12), width = random.between(2, 40);
    const int start = random.between(0, height - 1), stop = random.between(start + 1, height);
    const int row = random.between(0, 1), column = random.between(0, 1);
    const auto samples = random.values<uint16_t>(height * width, 0, 65535);
    std::vector<uint8_t> codes, answer(3 * (stop - start) * width);
    for (const uint16_t sample : samples)
        codes.push_back(uint8_t(sample >> 8));
    std::vector<float> values(256), steps(256, 256);
    for (int code = 0; code < 256; code++)
        values[code] = 256.f * code;

    std::vector<uint16_t> out(answer.size()), kept;
    mosaic::bilinear_band<uint8_t>({codes.data(), height, width, row, column}, start, stop, answer.data());
    mosaic::deepen_band<uint16_t>({samples.data(), height, width, row, column},
                                  {codes.data(), answer.data(), values.data(), steps.data(), 0, 65535}, start,
                                  stop, out.data());
    for (int y = start; y < stop; y++)
        for (int x = 0; x < width; x++)
            kept.push_back(out[3 * ((y - start) * width + x) + ((y ^ row) & 1) + ((x ^ column) & 1)]);
    expect_equal({samples.begin() + start * width, samples.begin() + stop * width}, kept, "measured samples");
}

void check_cells(const Kernels &, const Kernels &, Random &random) {
    static const std::vector<int8_t> table(17 * 17 * 17 * 17 * 12, -1);
    const int cells = random.between(1, 20), level = random.between(0, 1) ? 255 : random.between(1, 255);
    const std::vector<uint8_t> in(4 * cells, uint8_t(level));
    std::vector<uint8_t> out(3 * in.size());
    picosr_cell_row(table.data(), in.data(), cells, out.data(), 2 * cells, 4 * cells);
    expect_equal(std::vector<uint8_t>(out.size(), uint8_t(level - 1)), out, "output");
}

const Check deep("mosaic_deep", 30, check_deep);
const Check cells("mosaic_cells", 10, check_cells);

} // namespace
} // namespace picosr::check
