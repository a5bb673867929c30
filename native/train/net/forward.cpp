// The forward pass is the engine's own, on whole patches. It keeps what each layer read.
#include "train/net/patch.h"

namespace picosr::net_train {

void forward(int level, const Batch &batch, float *detail) {
    struct Work {
        Taps taps;
        alignas(64) int8_t states[(PICOSR_NET_MAX_CHANNELS + 1) * STRIDE];
        alignas(64) int16_t detail[PICOSR_NET_MAX_OUTPUTS * PIXELS];
    };
    const auto work = std::make_unique<Work>();
    for (int patch = 0; patch < batch.count; patch++) {
        work->taps.unfold(batch, patch);
        picosr_run_patch(batch.net, level, work->taps.planes, work->states, states_of(batch, patch, 0),
                         work->detail);
        for (int i = 0; i < batch.net->outputs * PIXELS; i++)
            *detail++ = work->detail[i] * (1.f / 32);
    }
}

} // namespace picosr::net_train
