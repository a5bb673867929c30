// The one table of kernels. Each instruction set starts from the one below it and overrides entries.
#pragma once

#include <string>
#include <vector>

#include "adder/adder.h"
#include "adder_float/adder_float.h"
#include "lut/vector.h"
#include "lut_train/lut_train.h"
#include "net_train/net_train.h"
#include "resample/resample.h"

namespace picosr {

struct Kernels {
    const char *isa;
    const picosr_adder_kernels *adder;
    const adder_float::Passes *adder_float;
    const lut::RowOps *lut; // null for the portable kernel
    const lut_train::Passes *lut_train;
    const picosr_net_kernels *net;
    net_train::Backward *net_backward;
    decltype(picosr_resample_scalar) *resample;
};

// Every instruction set that this build and this CPU can run, slowest first.
const std::vector<Kernels> &supported();

// The kernels in use: the last of supported(), unless PICOSR_ISA or select() names another.
// Both throw std::invalid_argument for a name that is not supported.
const Kernels &kernels();
void select(const std::string &isa);

} // namespace picosr
