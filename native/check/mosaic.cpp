#include "check/check.h"
#include "kernels/mosaic/bilinear.h"
#include "kernels/mosaic/deep.h"

namespace picosr::check {
namespace {

// A mosaic is coded, searched, demosaiced and deepened. Without noise, it must keep its measured samples.
template <class T, mosaic::DeepKernels<T> mosaic::Kernels::*Deep> void check_deep(int level, Random &random) {
    const int height = random.between(2, 12), width = random.between(2, 150);
    const int start = random.between(0, height - 1), stop = random.between(start + 1, height);
    const int row = random.between(0, 1), column = random.between(0, 1), sigma = random.between(0, 20);
    const float top = float(20 + (1 << random.between(0, 15)));
    const auto samples = random.values<T>(height * width, 20, int(top));
    const mosaic::Mosaic<T> deep{samples.data(), height, width, row, column};
    const auto nearest = random.values<uint8_t>(mosaic::ROOTS, 0, 255);
    std::vector<float> curve(256);
    for (int code = 0; code < 256; code++)
        curve[code] = code / 255.f;
    const mosaic::Coding coding{
        float(random.between(0, 25)), {top / 7, top / 2, top / 5}, 0, top, curve.data(), nearest.data(),
        random.between(0, 10),        {0.1f, 0.6f, 0.4f, 0.1f}};
    const float variance = random.between(0, 1) ? 0.002f : -1;

    std::vector<uint8_t> codes[2];
    const auto tiles = random.values<uint8_t>(height * mosaic::TILE, 0, 255);
    const auto waves = random.values<int16_t>(3 * mosaic::TILE, -2048, 2048);
    std::vector<int64_t> energies[2];
    std::vector<int> suspects[2];
    std::vector<T> out[2], kept;
    for (int i = 0; i < 2; i++) {
        mosaic::Kernels kernels;
        PICOSR_CHOOSE(picosr_mosaic, i ? level : 0)(&kernels);
        codes[i].resize(samples.size());
        (kernels.*Deep).encode(deep, coding, codes[i].data());
        energies[i].resize(height);
        kernels.weigh_waves(tiles.data(), height, waves.data(), 3, energies[i].data());
        const mosaic::Mosaic<uint8_t> coded{codes[i].data(), height, width, row, column};
        std::vector<mosaic::Suspect> found;
        kernels.find_suspects(coded, start, stop, sigma, found);
        suspects[i] = {int(found.size())};
        for (const auto &suspect : found)
            suspects[i].insert(suspects[i].end(),
                               {suspect.row, suspect.column, suspect.mended, suspect.sure});
        out[i].resize(3 * (stop - start) * width);
        for (int y = start; y < stop; y++)
            mosaic::bilinear_band(coded, y, y + 1,
                                  reinterpret_cast<uint8_t *>(&out[i][3 * (y - start) * width]));
        (kernels.*Deep).deepen(deep, codes[i].data(), coding, variance, start, stop, out[i].data());
    }
    expect_equal(codes[0], codes[1], "codes");
    expect_equal(energies[0], energies[1], "energies");
    expect_equal(suspects[0], suspects[1], "suspects");
    expect_equal(out[0], out[1], "output");
    if (variance >= 0)
        return;
    for (int y = start; y < stop; y++)
        for (int x = 0; x < width; x++)
            kept.push_back(out[1][3 * ((y - start) * width + x) + ((y ^ row) & 1) + ((x ^ column) & 1)]);
    expect_equal({samples.begin() + start * width, samples.begin() + stop * width}, kept, "measured samples");
}

const Check words("mosaic_uint16", 30, check_deep<uint16_t, &mosaic::Kernels::words>);
const Check floats("mosaic_float32", 30, check_deep<float, &mosaic::Kernels::floats>);

} // namespace
} // namespace picosr::check
