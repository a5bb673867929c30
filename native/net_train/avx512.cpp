#include "net_train/backward.h"

#if defined(__linux__) && defined(__AVX512VBMI__) && __GNUC__ >= 11
#define PICOSR_AMX
#include "net_train/amx.h"
#endif

namespace picosr::net_train {

void backward_avx512(const Batch &batch, const float *slopes, const float *detail_gradient,
                     const Gradients &out) {
    auto *pass = backward_with<Layers>;
#ifdef PICOSR_AMX
    // By channels / 8 - 1. Each width is compiled apart, so only the recipes' are here.
    constexpr Backward *tiled[8] = {nullptr,
                                    backward_with<TileLayers<16>>,
                                    backward_with<TileLayers<24>>,
                                    backward_with<TileLayers<32>>,
                                    backward_with<TileLayers<40>>,
                                    backward_with<TileLayers<48>>};
    if (Backward *fitting = tiled[batch.net->channels / 8 - 1]; fitting && has_tiles())
        pass = fitting;
#endif
    pass(batch, slopes, detail_gradient, out);
}

} // namespace picosr::net_train
