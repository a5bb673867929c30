#include "train/lut/look_up.h"
#include "train/lut/mix.h"

namespace picosr::lut_train {

const Passes *VERSION(lut_passes)() {
    static constexpr Passes passes{look_up, look_up_backward, mix, mix_backward};
    return &passes;
}

} // namespace picosr::lut_train
