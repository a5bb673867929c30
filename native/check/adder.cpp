#include "kernels/adder/adder.h"
#include "check/check.h"
#include "train/adder/adder.h"

namespace picosr::check {
namespace {

void check_layer(int level, Random &random) {
    const int width = random.between(1, 20), size = random.between(0, 1) * 2 + 1;
    const int inputs = 8 * random.between(1, 5), outputs = 8 * random.between(1, 5);
    const int stride = (width + size - 1) * inputs, taps = size * size * inputs, n = width * outputs;
    const auto pixels = random.values<uint8_t>(size * stride, 0, 255);
    const auto weights = random.values<uint8_t>(outputs * taps, 0, 255);
    const auto gains = random.values<int32_t>(outputs, -(1 << 20), 1 << 20);
    const auto biases = random.values<int64_t>(outputs, -(1 << 30), 1 << 30);
    const auto table = random.values<uint8_t>(PICOSR_ADDER_TABLE, 0, 255),
               term = random.values<uint8_t>(n, 0, 255);
    const picosr_adder_row row{pixels.data(), stride, width, size, inputs, outputs};
    const picosr_adder_ending ending{gains.data(),
                                     biases.data(),
                                     table.data(),
                                     random.between(0, 2),
                                     {term.data(), term.data()},
                                     {random.between(0, 20000), 1 << 30}};
    std::vector<int32_t> sums[2];
    std::vector<uint8_t> out[2];
    for (int i = 0; i < 2; i++) {
        sums[i].resize(n);
        out[i].resize(n);
        PICOSR_CHOOSE(picosr_distances, i * level)(&row, weights.data(), sums[i].data());
        PICOSR_CHOOSE(picosr_finish, i * level)(&ending, width, outputs, std::vector(sums[i]).data(),
                                                out[i].data());
    }
    expect_equal(sums[0], sums[1], "sums");
    expect_equal(out[0], out[1], "output");

    const auto factors = random.values<int16_t>(outputs * ((taps + 15) / 16 * 16), -2047, 2047);
    for (int i = 0; i < 2; i++)
        PICOSR_CHOOSE(picosr_products, i * level)(&row, factors.data(), sums[i].data());
    expect_equal(sums[0], sums[1], "products");
}

adder_float::Axis random_axis(Random &random) {
    const int size = random.between(1, 3), stride = random.between(1, 3), padding = random.between(0, 2);
    const int in = random.between(size, 7);
    return {in, (in + 2 * padding - size) / stride + 1, size, stride, padding};
}

void check_float(int level, Random &random) {
    const auto rows = random_axis(random), columns = random_axis(random);
    const int images = random.between(1, 2), groups = random.between(1, 2);
    const int inputs = groups * random.between(1, 35), outputs = groups * random.between(1, 35);
    const int in = images * rows.in * columns.in, out = images * rows.out * columns.out;
    const auto draw = [&](int count) {
        auto values = random.values<float>(count, -200, 200);
        for (float &value : values)
            value /= 100;
        return values;
    };
    const auto x = draw(in * inputs), of_y = draw(out * outputs);
    const auto weights = draw(outputs * rows.size * columns.size * inputs / groups);
    const adder_float::Layer layer{rows, columns, inputs, outputs, groups, x.data(), weights.data()};
    std::vector<float> y[2], of_x[2];
    for (int i = 0; i < 2; i++) {
        y[i].resize(of_y.size());
        of_x[i].resize(x.size());
        PICOSR_CHOOSE(adder_float::adder_forward, i * level)(layer, 0, out, y[i].data());
        PICOSR_CHOOSE(adder_float::adder_backward, i * level)(layer, of_y.data(), 0, in, of_x[i].data());
    }
    expect_equal(y[0], y[1], "output", 1e-4);
    expect_equal(of_x[0], of_x[1], "gradient", 1e-4);
}

const Check bytes("adder", 30, check_layer), floats("adder_float", 20, check_float);

} // namespace
} // namespace picosr::check
