#include "check/check.h"
#include "train/lut/lut.h"

namespace picosr::check {
namespace {

using namespace lut_train;

constexpr double kTolerance = 1e-5; // instruction sets differ in whether they fuse multiply and add

void check_look_up(int level, Random &random) {
    const int interval = random.between(5, 6), scale = random.between(1, 4), count = random.between(1, 3);
    const auto patterns = random.values<int8_t>(8 * count, -3, 3);
    const int reach = picosr_lut_reach(patterns.data(), count), columns = count * block_columns(scale);
    const int batch = random.between(1, 2), rows = random.between(1, 3), run = random.between(1, 60);
    const int height = rows + 2 * reach, width = run + 2 * reach;
    const auto table = random.values<float>(size_t(picosr_lut_rows(interval)) * columns, -128, 127);
    const auto planes = random.values<uint8_t>(size_t(batch) * height * width, 0, 255);
    const auto gradient = random.values<float>(size_t(batch) * rows * run * scale * scale, -9, 9);
    const Pass pass{interval,     scale, count,  reach, columns,       patterns.data(),
                    table.data(), batch, height, width, planes.data(), 0.3f};

    std::vector<float> out[2], of_table[2], of_planes[2];
    for (int i = 0; i < 2; i++) {
        const Passes &passes = *PICOSR_CHOOSE(lut_passes, i * level)();
        out[i].resize(gradient.size()), of_table[i].resize(table.size()), of_planes[i].resize(planes.size());
        passes.look_up(pass, out[i].data());
        passes.look_up_backward(pass, gradient.data(), of_table[i].data(), of_planes[i].data());
        passes.look_up_backward(pass, gradient.data(), of_table[i].data(), nullptr);
    }
    expect_equal(out[0], out[1], "output", kTolerance);
    expect_equal(of_table[0], of_table[1], "table gradient", kTolerance);
    expect_equal(of_planes[0], of_planes[1], "plane gradient", kTolerance);
}

// Small whole numbers throughout, so that no rounding moves a value across the clipping limits.
void check_mix(int level, Random &random) {
    const int rows = random.between(1, 30), source_rows = random.between(1, 9);
    const int columns = std::max(4, 16 * random.between(0, 4));
    const bool based = random.between(0, 1);
    std::vector<int32_t> starts{0};
    for (int row = 0; row < rows; row++)
        starts.push_back(starts.back() + random.between(0, 4));
    const auto sources = random.values<int32_t>(starts.back(), 0, source_rows - 1);
    const auto weights = random.values<float>(starts.back(), -3, 3);
    const auto in = random.values<float>(size_t(source_rows) * columns, -30, 30);
    const auto base = random.values<int8_t>(size_t(rows) * columns, -128, 127);
    const auto gradient = random.values<float>(base.size(), -2, 2);
    const Mix mix{rows, columns, starts.data(), sources.data(), weights.data()};

    std::vector<float> out[2], of_in[2];
    for (int i = 0; i < 2; i++) {
        const Passes &passes = *PICOSR_CHOOSE(lut_passes, i * level)();
        out[i].resize(base.size()), of_in[i].resize(in.size());
        passes.mix(mix, in.data(), based ? base.data() : nullptr, out[i].data());
        passes.mix_backward(mix, gradient.data(), based ? out[i].data() : nullptr, of_in[i].data());
    }
    expect_equal(out[0], out[1], "output");
    expect_equal(of_in[0], of_in[1], "gradient");
}

const Check look_up("lut_train", 20, check_look_up), mix("lut_train_mix", 20, check_mix);

} // namespace
} // namespace picosr::check
