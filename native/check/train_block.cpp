#include "check/check.h"
#include "train/block/block.h"

namespace picosr::check {
namespace {

using namespace adder_block;

void check_block(int level, Random &random) {
    const int height = random.between(1, 5), width = random.between(MIN_WIDTH, 11);
    const int size = random.between(0, 1) * 2 + 1, inputs = 8 * random.between(1, 4);
    const int outputs = random.between(0, 1) ? inputs : 8 * random.between(1, 4);
    const int in = height * width * inputs, out = height * width * outputs;
    // These are 64ths, so that the sums before a ReLU are exact, and fall on the same side of it everywhere.
    const auto draw = [&](int count) {
        auto values = random.values<float>(count, -128, 128);
        for (float &value : values)
            value /= 64;
        return values;
    };
    const auto x = draw(in), residual = draw(out), of_y = draw(out), factors = draw(3 * outputs);
    const auto weights = random.values<uint8_t>(size * size * inputs * outputs, 0, 255);
    const int reach = random.between(1, UNIT);
    const bool relu = random.between(0, 1);
    const Ending ending{factors.data(),
                        factors.data() + outputs,
                        float(inputs == outputs),
                        random.between(0, 1) ? residual.data() : nullptr,
                        relu,
                        relu * 0.4f * random.between(0, 3)};
    struct {
        std::vector<float> sums, y, of_z, products, of_x;
        std::vector<double> moments, totals;
    } made[2];
    for (int i = 0; i < 2; i++) {
        auto &m = made[i];
        m.sums.resize(out), m.y.resize(out), m.of_z.resize(out), m.products.resize(weights.size()),
            m.of_x.resize(in);
        m.moments.resize(2 * outputs), m.totals.resize(3 * outputs);
        std::vector<uint8_t> bytes((height + size - 1) * (width + size - 1) * inputs);
        const Image image{height, width, size, inputs, outputs, 100, 1.f / 64, bytes.data(), m.sums.data()};
        PICOSR_CHOOSE(block_measure, i * level)(image, x.data(), weights.data(), m.moments.data());
        PICOSR_CHOOSE(block_finish, i * level)(image, ending, m.y.data());
        PICOSR_CHOOSE(block_unfinish, i * level)(image, ending, of_y.data(), m.of_z.data(), m.totals.data());
        PICOSR_CHOOSE(block_spread, i * level)(image, m.of_z.data(), factors.data(), ending.shortcut,
                                               weights.data(), 14, reach, m.products.data(), m.of_x.data());
    }
    expect_equal(made[0].sums, made[1].sums, "sums");
    expect_equal(made[0].moments, made[1].moments, "moments", 1e-5);
    expect_equal(made[0].y, made[1].y, "output", 1e-5);
    expect_equal(made[0].of_z, made[1].of_z, "gradient", 1e-5);
    expect_equal(made[0].totals, made[1].totals, "totals", 1e-4);
    expect_equal(made[0].products, made[1].products, "weight gradient", 1e-3);
    expect_equal(made[0].of_x, made[1].of_x, "input gradient", 1e-2);
}

const Check block("adder_block", 30, check_block);

} // namespace
} // namespace picosr::check
