#include "check/models.h"
#include "train/net/net.h"

namespace picosr::check {
namespace {

using namespace net_train;

void compare(Backward *tested, int level, Random &random) {
    const int planes = random.between(1, PICOSR_NET_MAX_PLANES);
    // A channel that the tail ignores would have a gradient as small as the rounding.
    const Stage stage = random_net(planes, random.between(1, PICOSR_NET_MAX_OUTPUTS), random, false);
    picosr_net net;
    picosr_net_open(&net, Bytes(stage.sizes.begin(), stage.sizes.end()).data(), stage.data.data(),
                    stage.data.size());
    const auto inputs =
        random.values<uint8_t>(net.planes * INPUT_SIDE * INPUT_SIDE, 0, random.between(1, 255));
    const auto upstream = random.values<float>(net.outputs * PIXELS, -100, 100);
    auto slopes = random.values<float>(net.head - net.tables, -100, 100);
    for (float &slope : slopes)
        slope /= 1000;
    std::vector<float> detail[2], head[2], tables[2], tail[2], skip[2];
    for (int i = 0; i < 2; i++) {
        std::vector<int8_t> states((net.layers + 1) * net.channels * STRIDE);
        const Batch batch{&net, 1, inputs.data(), states.data()};
        detail[i].resize(upstream.size());
        head[i].resize(net.tail - net.head);
        tables[i].resize(net.head - net.tables);
        tail[i].resize(net.skip - net.tail);
        skip[i].resize(net.shifts - net.skip);
        forward(i * level, batch, detail[i].data());
        (i ? tested
           : net_backward_scalar)(batch, slopes.data(), upstream.data(),
                                  {head[i].data(), tables[i].data(), tail[i].data(), skip[i].data()});
    }
    expect_equal(detail[0], detail[1], "detail");
    expect_equal(tail[0], tail[1], "tail gradient", 1e-4);
    expect_equal(skip[0], skip[1], "skip gradient", 1e-4);
    // The vector passes round what goes through the layers to 8 bits.
    expect_equal(tables[0], tables[1], "table gradient", 0.05);
    expect_equal(head[0], head[1], "head gradient", 0.05);
}

const Check words("net_train", 8, [](int level, Random &random) {
    compare(PICOSR_CHOOSE(net_backward, level), level, random);
});
#if PICOSR_LEVELS == 3
const Check bytes(
    "net_train_vnni", 8, [](int level, Random &random) { compare(net_backward_vnni, level, random); },
    [](int level) { return choose_backward(level) == net_backward_vnni; });
#endif

} // namespace
} // namespace picosr::check
