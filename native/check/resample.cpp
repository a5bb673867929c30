#include "kernels/resample/resample.h"
#include "check/check.h"
#include "kernels/stretch/stretch.h"

namespace picosr::check {
namespace {

struct Taps {
    Taps(int inputs, Random &random)
        : outputs(random.between(1, 21)), count(random.between(1, 7)),
          indices(random.values<int32_t>(outputs * count, 0, inputs - 1)),
          weights(random.values<float>(outputs * count, -200, 500)) {
        for (float &weight : weights)
            weight /= 1000;
    }
    operator picosr_taps() const { return {indices.data(), weights.data(), outputs, count}; }

    size_t outputs, count;
    std::vector<int32_t> indices;
    std::vector<float> weights;
};

template <class Sample, picosr_sample_type Type, int Largest> void check_resample(int level, Random &random) {
    const size_t height = random.between(1, 20), width = random.between(1, 40),
                 channels = random.between(1, 4);
    const auto image = random.values<Sample>(height * width * channels, 0, Largest);
    const Taps rows(int(height), random), columns(int(width), random);
    std::vector<float> scratch(PICOSR_RESAMPLE_LANES * width * channels);
    std::vector<Sample> out[2];
    for (int i = 0; i < 2; i++) {
        out[i].resize(rows.outputs * columns.outputs * channels);
        const picosr_resampling job{Type, image.data(), width,         channels,
                                    rows, columns,      out[i].data(), scratch.data()};
        PICOSR_CHOOSE(picosr_resample, i * level)(&job);
    }
    expect_equal(out[0], out[1], "output");
}

void check_stretch(int level, Random &random) {
    const size_t height = random.between(1, 20), length = random.between(1, 70), rows = random.between(1, 40),
                 out_length = random.between(1, 70), count = random.between(1, PICOSR_STRETCH_TAPS);
    const auto taps = [&](size_t outputs, size_t inputs) {
        std::vector<picosr_tap> made;
        for (const int16_t weight : random.values<int16_t>(outputs * count, -8000, 16000))
            made.push_back({random.between(0, int(inputs) - 1), {weight, weight}});
        return made;
    };
    const auto image = random.values<uint8_t>(height * length, 0, random.between(1, 255));
    const auto down = taps(rows, height), along = taps(out_length, length);
    std::vector<int16_t> scratch(PICOSR_STRETCH_ROWS * length);
    std::vector<uint8_t> out[2];
    for (int i = 0; i < 2; i++) {
        out[i].resize(rows * out_length);
        const picosr_stretching job{image.data(), out[i].data(), length, out_length, rows,
                                    down.data(),  along.data(),  count,  count,      scratch.data()};
        PICOSR_CHOOSE(picosr_stretch, i * level)(&job);
    }
    expect_equal(out[0], out[1], "output");
}

const Check stretch("stretch", 30, check_stretch);
const Check bytes("resample_uint8", 30, check_resample<uint8_t, PICOSR_UINT8, 255>);
const Check words("resample_uint16", 30, check_resample<uint16_t, PICOSR_UINT16, 65535>);
const Check floats("resample_float32", 30, check_resample<float, PICOSR_FLOAT32, 1000>);

} // namespace
} // namespace picosr::check
