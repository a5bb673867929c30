// Picks the form of the layers' backward pass that suits the instruction set being compiled.
#include "train/net/backward.h"
#ifdef PICOSR_VNNI
#include "train/net/vnni.h"
#elif PICOSR_LEVEL
#include "train/net/words.h"
#endif

namespace picosr::net_train {

#ifdef PICOSR_VNNI
// Each width is compiled apart, so only those near the recipes' are here.
template <int C = 40> static Backward *for_width(int channels) {
    if constexpr (C > 0)
        return channels == C ? backward_with<RoundedLayers<ByteProducts<C>>> : for_width<C - 8>(channels);
    return net_backward_wide;
}
#define BACKWARD net_backward_vnni
#elif PICOSR_LEVEL
template <int Row = 1> static Backward *for_width(int channels) {
    if constexpr (Row * V / 2 < PICOSR_NET_MAX_CHANNELS)
        if (channels > Row * V / 2)
            return for_width<Row + 1>(channels);
    return backward_with<RoundedLayers<WordProducts<Row>>>;
}
#define BACKWARD VERSION(net_backward)
#else
static Backward *for_width(int) { return backward_with<Layers>; }
#define BACKWARD VERSION(net_backward)
#endif

void BACKWARD(const Batch &batch, const float *slopes, const float *detail_gradient, const Gradients &out) {
    for_width(batch.net->channels)(batch, slopes, detail_gradient, out);
}

} // namespace picosr::net_train
