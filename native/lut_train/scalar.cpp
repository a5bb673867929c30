#include "lut_train/look_up.h"
#include "lut_train/mix.h"

namespace picosr::lut_train {

const Passes scalar{look_up, look_up_backward, mix, mix_backward};

} // namespace picosr::lut_train
