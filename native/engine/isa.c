/* Asks the CPU which instruction sets it has. */
#include "engine/isa.h"

#include <string.h>

#if PICOSR_LEVELS < 2
int picosr_best_level(void) { return PICOSR_LEVELS; }
int picosr_has_vnni(void) { return 0; }
#elif defined(PICOSR_SIMDE)
int picosr_best_level(void) { return 3; }
int picosr_has_vnni(void) { return 1; }
#elif defined(_MSC_VER)
#include <intrin.h>

static int has(int leaf, int reg, unsigned bits) {
    int regs[4];
    __cpuidex(regs, leaf, 0);
    return ((unsigned)regs[reg] & bits) == bits;
}

int picosr_best_level(void) {
    /* The bits are FMA and OSXSAVE, that the system saves the YMM registers, and AVX2. */
    if (!has(1, 2, 0x08001000) || (_xgetbv(0) & 6) != 6 || !has(7, 1, 0x20))
        return 0;
    /* The bits are that the system saves the ZMM registers, and AVX-512 F and BW. */
    if ((_xgetbv(0) & 0xe6) != 0xe6 || !has(7, 1, 0x40010000))
        return 1;
    return has(7, 2, 0x802) ? 3 : 2; /* The bits are VNNI and VBMI. */
}
int picosr_has_vnni(void) { return picosr_best_level() >= 2 && has(7, 2, 0x800); }
#else
int picosr_best_level(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    if (!__builtin_cpu_supports("avx512bw"))
        return 1;
    return __builtin_cpu_supports("avx512vbmi") && picosr_has_vnni() ? 3 : 2;
}
int picosr_has_vnni(void) { return __builtin_cpu_supports("avx512vnni") != 0; }
#endif

const char *picosr_level_name(int level) {
    static const char *const names[] = {"scalar", PICOSR_LEVELS > 1 ? "avx2" : "neon", "avx512",
                                        "avx512vbmi"};
    return names[level];
}

picosr_status picosr_select(picosr_model *model, const char *name) {
    for (int level = picosr_best_level(); level >= 0; level--)
        if (!name || !*name || !strcmp(name, picosr_level_name(level))) {
            model->level = level;
            return PICOSR_OK;
        }
    return PICOSR_UNKNOWN_ISA;
}
