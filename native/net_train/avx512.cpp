#include "net_train/net_train.h"

#if defined(__AVX512VNNI__) && defined(__GNUC__)
#define PICOSR_VNNI
#include "net_train/vnni.h"
#endif

namespace picosr::net_train {

void backward_avx512(const Batch &batch, const float *slopes, const float *detail_gradient,
                     const Gradients &out) {
    Backward *pass = backward_avx2;
#ifdef PICOSR_VNNI
    // By channels / 8 - 1. Each width is compiled apart, so only those near the recipes' are here.
    constexpr Backward *in_bytes[8] = {nullptr, backward_with<ByteLayers<16>>, backward_with<ByteLayers<24>>,
                                       backward_with<ByteLayers<32>>, backward_with<ByteLayers<40>>};
    if (Backward *fitting = in_bytes[batch.net->channels / 8 - 1])
        pass = fitting;
#endif
    pass(batch, slopes, detail_gradient, out);
}

} // namespace picosr::net_train
