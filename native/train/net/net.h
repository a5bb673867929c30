// Training a table network: the integer forward pass on patches, and its straight-through gradient.
#pragma once

#include "adapt/patch.h"

namespace picosr::net_train {

constexpr int SIDE = PICOSR_PATCH_SIDE, INPUT_SIDE = PICOSR_PATCH_INPUT, PIXELS = PICOSR_PATCH_PIXELS,
              STRIDE = PICOSR_PATCH_STRIDE;

struct Batch {
    const picosr_net *net;
    int count;
    const uint8_t *inputs; // [count][planes][INPUT_SIDE][INPUT_SIDE]
    int8_t *states;        // [count][layers + 1][channels][STRIDE]: what each layer read, and the tail
};

// Shaped as the network's tensors, and with respect to their integer values. They are added to.
struct Gradients {
    float *head, *tables, *tail, *skip;
};

// `detail` is [count][outputs][PIXELS], in grey levels.
void forward(int level, const Batch &batch, float *detail);

// `slopes`, shaped as the tables, stands in for the derivative of a new state by each old one. Head and
// skip get the gradient for filters that sum to zero over all the planes.
using Backward = void(const Batch &batch, const float *slopes, const float *detail_gradient,
                      const Gradients &out);
PICOSR_VERSIONS(Backward, net_backward);
PICOSR_API Backward net_backward_vnni;

inline Backward *choose_backward(int level) {
#if PICOSR_LEVELS == 3
    if (level >= 2 && picosr_has_vnni())
        return net_backward_vnni;
#endif
    return PICOSR_CHOOSE(net_backward, level);
}

} // namespace picosr::net_train
