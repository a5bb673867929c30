#include "check/check.h"
#include "lut/engine.h"

namespace picosr::check {
namespace {

// Random offsets, or a square whose turns merge, anywhere and in any order.
std::vector<int8_t> random_patterns(int count, Random &random) {
    const int reach = random.between(0, 3) ? 2 : PICOSR_LUT_MAX_REACH;
    std::vector<int8_t> patterns = random.values<int8_t>(8 * count, -reach, reach);
    for (int p = 0; p < count; p++) {
        if (random.between(0, 1))
            continue;
        const int side = random.between(0, reach), first = random.between(0, 3);
        const int top = random.between(-reach, reach - side), left = random.between(-reach, reach - side);
        for (int k = 0; k < 4; k++) {
            patterns[8 * p + 2 * k] = int8_t(top + (k + first) / 2 % 2 * side);
            patterns[8 * p + 2 * k + 1] = int8_t(left + (k + first) % 2 * side);
        }
    }
    return patterns;
}

void check_models(const Kernels &portable, const Kernels &tested, Random &random) {
    const int count = random.between(1, 2), scale = random.between(1, 4);
    std::vector<std::vector<int8_t>> patterns(count), tables(count);
    std::vector<picosr_lut_stage> stages;
    for (int s = 0; s < count; s++) {
        const bool last = s == count - 1;
        const int interval = random.between(0, 3) ? random.between(5, 6) : 4, side = last ? scale : 1;
        const int n = random.between(1, interval == 6 && random.between(0, 1) ? PICOSR_LUT_MAX_PATTERNS : 3);
        // The whole range, pixels that are rarely clipped, and the sums most likely to overflow.
        constexpr int ranges[][2] = {{-128, 127}, {0, 63}, {0, 63}, {0, 63}, {-128, -128}, {126, 127}};
        const int *range = ranges[random.between(0, last ? 5 : 0)];
        patterns[s] = random_patterns(n, random);
        tables[s] =
            random.values<int8_t>(size_t(n) * picosr_lut_rows(interval) * side * side, range[0], range[1]);
        stages.push_back({interval, side, last, n, patterns[s].data(), tables[s].data()});
    }
    const lut::Engine engine(stages);

    for (int repeat = 0; repeat < 3; repeat++) {
        const int height = random.between(1, 8), width = random.between(1, repeat ? 70 : 3);
        const int channels = repeat == 1 ? 3 : 1, start = random.between(0, height - 1);
        const int stop = random.between(start + 1, height);
        const auto image = random.values<uint8_t>(size_t(height) * width * channels, 0, 255);
        std::vector<uint8_t> expected(size_t(stop - start) * width * scale * scale * channels),
            found(expected);
        engine.run(portable.lut, {image.data(), height, width, channels, start, stop, expected.data()});
        engine.run(tested.lut, {image.data(), height, width, channels, start, stop, found.data()});
        expect_equal(expected, found, "x" + std::to_string(scale) + ", width " + std::to_string(width));
    }
}

// Every sum within the range of pixels, where the vector kernels divide by multiplying.
void check_rounding(const Kernels &, const Kernels &tested, Random &random) {
    if (!tested.lut)
        return;
    const picosr_lut_stage stage{random.between(4, 6),
                                 1,
                                 random.between(0, 1),
                                 random.between(1, PICOSR_LUT_MAX_PATTERNS),
                                 nullptr,
                                 nullptr};
    const int divisor = picosr_lut_divisor(&stage), bias = picosr_lut_bias(&stage), length = 256 * divisor;
    const int count = 2 * stage.count; // enough int16 terms to hold any of the sums
    std::vector<int16_t> terms(size_t(count) * length);
    std::vector<const int16_t *> rows;
    for (int t = 0; t < count; t++)
        rows.push_back(&terms[size_t(t) * length]);
    std::vector<uint8_t> expected(length), found(length);
    for (int i = 0; i < length; i++) {
        expected[i] = picosr_lut_round(i, divisor);
        for (int t = 0, rest = i - bias * divisor; rest; t++)
            rest -= terms[size_t(t) * length + i] = int16_t(std::clamp(rest, -32768, 32767));
    }
    tested.lut->divide({rows.data(), count, 1, divisor, bias}, length, found.data());
    expect_equal(expected, found, "divisor " + std::to_string(divisor));
}

const Check models("lut", 60, check_models), rounding("lut_rounding", 6, check_rounding);

} // namespace
} // namespace picosr::check
