#include "kernels/history/bands.h"
#include "kernels/history/motion.h"

const picosr::history::Kernels *VERSION(picosr_history)() {
    using namespace picosr::history;
    static const Kernels kernels{take, give, halve, match, warp, split, mix};
    return &kernels;
}
