#include "net_train/backward.h"

namespace picosr::net_train {

void backward_avx2(const Batch &batch, const float *slopes, const float *detail_gradient,
                   const Gradients &out) {
    backward_with<Layers>(batch, slopes, detail_gradient, out);
}

} // namespace picosr::net_train
