// The forward pass is the engine's own kernels, run on whole patches. It keeps what each layer read.
#include "train/net/patch.h"

namespace picosr::net_train {

void forward(int level, const Batch &batch, float *detail) {
    const picosr_net &net = *batch.net;
    struct Work {
        Taps taps;
        alignas(64) int8_t state[PICOSR_NET_MAX_CHANNELS][STRIDE];
        alignas(64) int16_t detail[PICOSR_NET_MAX_OUTPUTS * PIXELS];
    };
    const auto work = std::make_unique<Work>();
    const uint8_t *taps[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS];
    int8_t *state[PICOSR_NET_MAX_CHANNELS];
    for (int i = 0; i < net.planes * PICOSR_NET_TAPS; i++)
        taps[i] = work->taps.planes[i];
    for (int c = 0; c < net.channels; c++)
        state[c] = work->state[c];
    const size_t state_bytes = size_t(net.channels) * STRIDE;
    const int table_bytes = net.channels * net.channels * PICOSR_NET_LEVELS;

    for (int patch = 0; patch < batch.count; patch++) {
        work->taps.unfold(batch, patch);
        PICOSR_CHOOSE(picosr_head, level)(&net, taps, state, PIXELS);
        for (int layer = 0; layer < net.layers; layer++) {
            const int8_t *move = net.shifts + layer * net.channels * 2;
            for (int c = 0; c < net.channels; c++, move += 2)
                if (move[0] || move[1])
                    shift(state[c], state[c], move[0], move[1]);
            std::memcpy(states_of(batch, patch, layer), work->state, state_bytes);
            PICOSR_CHOOSE(picosr_layer, level)(net.tables + layer * table_bytes, net.channels, state, PIXELS);
        }
        std::memcpy(states_of(batch, patch, net.layers), work->state, state_bytes);
        PICOSR_CHOOSE(picosr_tail, level)(&net, taps, state, work->detail, PIXELS);
        for (int i = 0; i < net.outputs * PIXELS; i++)
            *detail++ = work->detail[i] * (1.f / 32);
    }
}

} // namespace picosr::net_train
