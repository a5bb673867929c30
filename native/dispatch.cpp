#include "dispatch.h"

#include <atomic>
#include <cstdlib>
#include <stdexcept>

#if defined(PICOSR_X86) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace picosr {
namespace {

Kernels scalar() {
    Kernels k{};
    k.isa = "scalar";
    k.adder = &picosr_adder_scalar;
    k.adder_float = &adder_float::scalar;
    k.lut_train = &lut_train::scalar;
    k.net = &picosr_net_scalar;
    k.net_backward = net_train::backward_scalar;
    k.resample = picosr_resample_scalar;
    return k;
}

#ifdef PICOSR_X86
Kernels avx2() {
    Kernels k = scalar();
    k.isa = "avx2";
    k.adder = &picosr_adder_avx2;
    k.adder_float = &adder_float::avx2;
    k.lut = &lut::avx2;
    k.lut_train = &lut_train::avx2;
    k.net = &picosr_net_avx2;
    k.net_backward = net_train::backward_avx2;
    k.resample = picosr_resample_avx2;
    return k;
}

Kernels avx512() {
    Kernels k = avx2();
    k.isa = "avx512";
    k.adder = &picosr_adder_avx512;
    k.adder_float = &adder_float::avx512;
    k.lut_train = &lut_train::avx512;
    k.net = &picosr_net_avx512;
    k.net_backward = net_train::backward_avx512;
    return k;
}

#ifdef _MSC_VER
bool cpuid_has(int leaf, int reg, unsigned bits) {
    int regs[4];
    __cpuidex(regs, leaf, 0);
    return (unsigned(regs[reg]) & bits) == bits;
}
// FMA and OSXSAVE; the system saves the YMM registers; AVX2.
bool has_avx2() { return cpuid_has(1, 2, 0x08001000) && (_xgetbv(0) & 6) == 6 && cpuid_has(7, 1, 0x20); }
// The system saves the ZMM registers; F, DQ, BW and VL; VBMI and VNNI.
bool has_avx512() {
    return (_xgetbv(0) & 0xe6) == 0xe6 && cpuid_has(7, 1, 0xc0030000) && cpuid_has(7, 2, 0x802);
}
#else
bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
bool has_avx512() {
#ifdef PICOSR_SIMDE
    return true;
#endif
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512vnni");
}
#endif
#endif

#ifdef PICOSR_NEON
Kernels neon() {
    Kernels k = scalar();
    k.isa = "neon";
    k.adder = &picosr_adder_neon;
    k.adder_float = &adder_float::neon;
    k.lut = &lut::neon;
    k.net = &picosr_net_neon;
    k.resample = picosr_resample_neon;
    return k;
}
#endif

std::vector<Kernels> detect() {
    std::vector<Kernels> all{scalar()};
#ifdef PICOSR_X86
    if (has_avx2()) {
        all.push_back(avx2());
        if (has_avx512())
            all.push_back(avx512());
    }
#endif
#ifdef PICOSR_NEON
    all.push_back(neon());
#endif
    return all;
}

std::atomic<const Kernels *> current{nullptr};

} // namespace

const std::vector<Kernels> &supported() {
    static const std::vector<Kernels> all = detect();
    return all;
}

void select(const std::string &isa) {
    std::string names;
    for (const Kernels &k : supported()) {
        if (isa == k.isa) {
            current = &k;
            return;
        }
        names += (names.empty() ? "" : ", ") + std::string(k.isa);
    }
    throw std::invalid_argument("instruction set '" + isa + "' does not run here; set PICOSR_ISA to one of " +
                                names + ", or unset it");
}

const Kernels &kernels() {
    if (!current) {
        const char *forced = std::getenv("PICOSR_ISA");
        select(forced && *forced ? forced : supported().back().isa);
    }
    return *current;
}

} // namespace picosr
