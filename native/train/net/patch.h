// A patch as flat planes, the form that both passes work on.
#pragma once

#include <cstring>
#include <memory>

#include "train/net/net.h"

namespace picosr::net_train {
namespace {

// to[y][x] = from[y + dy][x + dx], or zero outside. They may be the same plane.
template <class T> void shift(T *to, const T *from, int dy, int dx) {
    const int offset = dy * SIDE + dx, gap = offset < 0 ? -offset : offset, kept = PIXELS - gap;
    std::memmove(to + (offset < 0 ? gap : 0), from + (offset < 0 ? 0 : gap), kept * sizeof(T));
    std::memset(to + (offset < 0 ? 0 : kept), 0, gap * sizeof(T));
    for (int y = 0; dx && y < SIDE; y++)
        to[y * SIDE + (dx > 0 ? SIDE - 1 : 0)] = 0;
}

// Each of a patch's taps as a plane of its own.
struct Taps {
    alignas(64) uint8_t planes[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS][STRIDE];

    void unfold(const Batch &batch, int patch) {
        const int count = batch.net->planes;
        for (int i = 0; i < count * PICOSR_NET_TAPS; i++) {
            const size_t plane = size_t(patch) * count + i / PICOSR_NET_TAPS;
            const uint8_t *from = batch.inputs + (plane * INPUT_SIDE + i / 5 % 5) * INPUT_SIDE + i % 5;
            for (int y = 0; y < SIDE; y++)
                std::memcpy(planes[i] + y * SIDE, from + y * INPUT_SIDE, SIDE);
        }
    }
};

inline int8_t *states_of(const Batch &batch, int patch, int layer) {
    return batch.states + (size_t(patch) * (batch.net->layers + 1) + layer) * batch.net->channels * STRIDE;
}

} // namespace
} // namespace picosr::net_train
