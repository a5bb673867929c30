// The x86 intrinsics: the compiler's own or, to check kernels that the CPU cannot run, SIMDe's emulation.
#pragma once

#ifdef PICOSR_SIMDE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/fma.h>
#elif defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns about the deliberately undefined vectors in its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <immintrin.h>
#endif
