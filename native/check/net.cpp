#include "check/check.h"
#include "net/band.h"

namespace picosr::check {
namespace {

// The vector kernels leave out taps that no filter uses.
void drop_taps(std::vector<int8_t> &filters, int taps, Random &random) {
    for (int tap = 0, odds = random.between(-2, 4); tap < taps; tap++)
        if (random.between(0, 3) < odds)
            for (size_t i = tap; i < filters.size(); i += taps)
                filters[i] = 0;
}

// Loud weights reach every wrap and saturation; quiet ones keep the state alive to the last layer.
struct Net {
    Net(int planes, int outputs, Random &random) {
        const int channels = 8 * random.between(1, 6), layers = random.between(1, 4),
                  loud = random.between(0, 1);
        const auto weights = [&](int count, int most) { return random.values<int8_t>(count, -most, most); };
        head = weights(channels * planes * 9, loud ? PICOSR_NET_MAX_WEIGHT : 4);
        shifts = weights(layers * channels * 2, 1);
        tables = weights(layers * channels * channels * PICOSR_NET_LEVELS, loud ? 127 : 8);
        tail = weights(outputs * channels, loud ? PICOSR_NET_MAX_WEIGHT : 8);
        skip = weights(outputs * planes * PICOSR_NET_TAPS, loud ? PICOSR_NET_MAX_WEIGHT : 2);
        drop_taps(head, planes * 9, random);
        drop_taps(skip, planes * PICOSR_NET_TAPS, random);
        gains = random.values<uint8_t>(PICOSR_NET_LEVELS, 0, 127);
        losses = random.values<uint8_t>(PICOSR_NET_LEVELS, 0, 127);
        net = {planes,        channels,    layers,      outputs,      head.data(),  shifts.data(),
               tables.data(), tail.data(), skip.data(), gains.data(), losses.data()};
    }

    std::vector<int8_t> head, shifts, tables, tail, skip;
    std::vector<uint8_t> gains, losses;
    picosr_net net;
};

void check_upscale(const Kernels &portable, const Kernels &tested, Random &random) {
    const int scale = random.between(2, 4), colours = random.between(0, 1) ? 3 : 1;
    const int height = random.between(1, 6), width = random.between(1, 140);
    const int start = random.between(0, height - 1), stop = random.between(start + 1, height);
    const Net model(1, scale * scale, random);
    const auto image = random.values<uint8_t>(height * width * colours, 0, random.between(1, 255));
    std::vector<uint8_t> out[2];
    for (int i = 0; i < 2; i++) {
        out[i].resize((stop - start) * width * colours * scale * scale);
        net::upscale_band(model.net, *(i ? tested : portable).net, scale, image.data(), height, width,
                          colours, start, stop, out[i].data());
    }
    expect_equal(out[0], out[1], "output");
}

void check_demosaic(const Kernels &portable, const Kernels &tested, Random &random) {
    const int height = random.between(2, 7), width = random.between(2, 280);
    const int start = random.between(0, height - 1), stop = random.between(start + 1, height);
    const Net model(4, 8, random);
    const auto samples = random.values<uint8_t>(height * width, 0, random.between(1, 255));
    const mosaic::Mosaic<uint8_t> mosaic{samples.data(), height, width, random.between(0, 1),
                                         random.between(0, 1)};
    std::vector<uint8_t> out[2];
    for (int i = 0; i < 2; i++) {
        out[i].resize((stop - start) * width * 3);
        net::demosaic_band(model.net, *(i ? tested : portable).net, mosaic, start, stop, out[i].data());
    }
    expect_equal(out[0], out[1], "output");
}

void check_training(const Kernels &portable, const Kernels &tested, Random &random) {
    using namespace net_train;
    const Net model(random.between(1, PICOSR_NET_MAX_PLANES), random.between(1, PICOSR_NET_MAX_OUTPUTS),
                    random);
    const picosr_net &net = model.net;
    const auto inputs =
        random.values<uint8_t>(net.planes * INPUT_SIDE * INPUT_SIDE, 0, random.between(1, 255));
    const auto upstream = random.values<float>(net.outputs * PIXELS, -100, 100);
    auto slopes = random.values<float>(model.tables.size(), -100, 100);
    for (float &slope : slopes)
        slope /= 1000;
    std::vector<float> detail[2], head[2], tables[2], tail[2], skip[2];
    for (int i = 0; i < 2; i++) {
        const Kernels &kernels = i ? tested : portable;
        std::vector<int8_t> states((net.layers + 1) * net.channels * STRIDE);
        const Batch batch{&net, 1, inputs.data(), states.data()};
        detail[i].resize(upstream.size());
        head[i].resize(model.head.size());
        tables[i].resize(model.tables.size());
        tail[i].resize(model.tail.size());
        skip[i].resize(model.skip.size());
        forward(*kernels.net, batch, detail[i].data());
        kernels.net_backward(batch, slopes.data(), upstream.data(),
                             {head[i].data(), tables[i].data(), tail[i].data(), skip[i].data()});
    }
    expect_equal(detail[0], detail[1], "detail");
    expect_equal(tail[0], tail[1], "tail gradient", 1e-4);
    expect_equal(skip[0], skip[1], "skip gradient", 1e-4);
    // The x86 passes round what goes through the layers to 8 bits.
    expect_equal(tables[0], tables[1], "table gradient", 0.05);
    expect_equal(head[0], head[1], "head gradient", 0.05);
}

const Check upscale("net_upscale", 40, check_upscale);
const Check demosaic("net_demosaic", 20, check_demosaic);
const Check training("net_train", 8, check_training);

} // namespace
} // namespace picosr::check
