#include "check/check.h"
#include "train/conv/conv.h"

namespace picosr::check {
namespace {

using namespace conv_block;

void check_conv(int level, Random &random) {
    const Shape shape{random.between(1, 23), random.between(1, 23), 8 * random.between(1, 3),
                      8 * random.between(1, 3)};
    const int in = shape.height * shape.width * shape.inputs,
              out = shape.height * shape.width * shape.outputs;
    // These are small whole numbers, so every sum is exact.
    const auto draw = [&](int count) { return random.values<float>(count, -2, 2); };
    const auto x = draw(in), residual = draw(out), of_y = draw(out), biases = draw(shape.outputs);
    const auto filters = draw(POINTS * shape.inputs * shape.outputs);
    const bool relu = random.between(0, 1), adds = random.between(0, 1);
    const float step = 4.f * random.between(0, 1);
    struct {
        std::vector<float> y, of_z, of_x, of_turned, of_biases;
    } made[2];
    for (int i = 0; i < 2; i++) {
        auto &m = made[i];
        m.y.resize(out), m.of_z.resize(out), m.of_x.resize(in);
        m.of_turned.resize(filters.size()), m.of_biases.resize(biases.size());
        PICOSR_CHOOSE(conv_forward, i * level)(shape, x.data(), filters.data(), biases.data(),
                                               adds ? residual.data() : nullptr, relu, step, m.y.data());
        PICOSR_CHOOSE(conv_backward, i * level)(shape, x.data(), filters.data(), relu ? m.y.data() : nullptr,
                                                of_y.data(), m.of_z.data(), m.of_x.data(), m.of_turned.data(),
                                                m.of_biases.data());
    }
    expect_equal(made[0].y, made[1].y, "output");
    expect_equal(made[0].of_z, made[1].of_z, "gradient");
    expect_equal(made[0].of_x, made[1].of_x, "input gradient");
    expect_equal(made[0].of_turned, made[1].of_turned, "filters' gradient");
    expect_equal(made[0].of_biases, made[1].of_biases, "biases' gradient");
}

const Check conv("conv_block", 12, check_conv);

} // namespace
} // namespace picosr::check
