// A patch as flat planes, the form that both passes work on.
#pragma once

#include <cstring>
#include <memory>

#include "train/net/net.h"

namespace picosr::net_train {
namespace {

// Each of a patch's taps as a plane of its own.
struct Taps {
    void unfold(const Batch &batch, int patch) {
        const size_t count = batch.net->planes;
        picosr_unfold_patch(batch.inputs + patch * count * INPUT_SIDE * INPUT_SIDE, int(count), memory,
                            planes);
    }

    alignas(64) uint8_t memory[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS * STRIDE];
    const uint8_t *planes[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS];
};

inline int8_t *states_of(const Batch &batch, int patch, int layer) {
    return batch.states + (size_t(patch) * (batch.net->layers + 1) + layer) * batch.net->channels * STRIDE;
}

} // namespace
} // namespace picosr::net_train
