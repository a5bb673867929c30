/* Choosing among a kernel's versions. Level 0 is the portable definition, NAME_scalar. Level 1 is
 * NAME_vector, for AVX2, NEON or WebAssembly, and level 2 is NAME_wide, for AVX-512. Level 3 adds AVX-512's
 * VBMI and VNNI. Only the kernels that gain from those have a NAME_vbmi, and the others run NAME_wide.
 *
 * The build sets PICOSR_LEVELS, the highest level that exists, and compiles each vector file once for every
 * PICOSR_LEVEL. An exported model sets neither, and gets one vector version if the compiler's target has one.
 */
#ifndef PICOSR_ISA_H
#define PICOSR_ISA_H

#include "picosr.h"

#ifndef PICOSR_LEVELS
#if defined(__AVX2__) || (defined(__aarch64__) && defined(__ARM_NEON)) || defined(__wasm_simd128__)
#define PICOSR_LEVELS 1
#else
#define PICOSR_LEVELS 0
#endif
#define PICOSR_LEVEL PICOSR_LEVELS
#endif

/* An exported network that has no vector version and does not adapt is for a chip, whose kernels are
 * NAME_chip. PICOSR_DSP says that the chip has Arm's DSP instructions, and so multiplies as fast as it adds.
 */
#if defined(PICOSR_NETWORKS) && !PICOSR_LEVELS && !PICOSR_ADAPTS
#define PICOSR_CHIP
#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_SAT) && \
    !defined(__ARM_BIG_ENDIAN)
#define PICOSR_DSP
#endif
#endif

#if PICOSR_LEVELS == 3
#define PICOSR_VERSIONS(type, name) PICOSR_API type name##_scalar, name##_vector, name##_wide
#define PICOSR_CHOOSE(name, level) ((level) >= 2 ? name##_wide : (level) ? name##_vector : name##_scalar)
#elif PICOSR_LEVELS == 1
#define PICOSR_VERSIONS(type, name) PICOSR_API type name##_scalar, name##_vector
#define PICOSR_CHOOSE(name, level) ((level) ? name##_vector : name##_scalar)
#else
#define PICOSR_VERSIONS(type, name) PICOSR_API type name##_scalar
#define PICOSR_CHOOSE(name, level) name##_scalar
#endif

#if PICOSR_LEVELS == 3
#define PICOSR_VBMI_VERSIONS(type, name) PICOSR_VERSIONS(type, name), name##_vbmi
#define PICOSR_VBMI_CHOOSE(name, level) ((level) == 3 ? name##_vbmi : PICOSR_CHOOSE(name, level))
#else
#define PICOSR_VBMI_VERSIONS PICOSR_VERSIONS
#define PICOSR_VBMI_CHOOSE PICOSR_CHOOSE
#endif

/* The highest level that this CPU runs, and a level's name as picosr_select takes it. */
#ifdef PICOSR_EXPORTED
#define picosr_best_level() PICOSR_LEVELS
#else
PICOSR_API int picosr_best_level(void);
PICOSR_API const char *picosr_level_name(int level);

/* Whether the CPU has AVX-512's dot products of bytes, which training uses even without VBMI. */
PICOSR_API int picosr_has_vnni(void);
#endif

#endif
