// The x86 intrinsics: the compiler's own or, to check kernels that the CPU cannot run, SIMDe's emulation.
#pragma once

#ifdef PICOSR_SIMDE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/fma.h>
#else
#include <immintrin.h>
#endif
