// These routines are portable, and have no second version. They are here for the sanitizers, and must keep
// the measured samples.
#include "check/check.h"
#include "kernels/mosaic/deep.h"

namespace picosr::check {
namespace {

void check_deep(int, Random &random) {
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

const Check deep("mosaic_deep", 30, check_deep);

} // namespace
} // namespace picosr::check
