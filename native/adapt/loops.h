/* The two long loops of adapting. The compiler vectorises them for each instruction set. */
#ifndef PICOSR_LOOPS_H
#define PICOSR_LOOPS_H

#include "adapt/adapter.h"

static inline void mix_run(int8_t *restrict weights, int n, const int8_t *restrict directions,
                           ptrdiff_t apart, const int32_t *amounts, int count, int limit) {
    int32_t sums[4 * PICOSR_BLOCK];
    for (int i = 0; i < n; i++)
        sums[i] = 256;
    for (int k = 0; k < count; k++) {
        const int16_t amount = (int16_t)amounts[k];
        for (int i = 0; i < n; i++)
            sums[i] += amount * directions[k * apart + i];
    }
    for (int i = 0; i < n; i++)
        weights[i] = (int8_t)picosr_clamp(weights[i] + picosr_floor_shift(sums[i], 9), -limit, limit);
}

static inline void mix_weights(int8_t *weights, int n, const int8_t *directions, ptrdiff_t apart,
                               const int32_t *amounts, int count, int limit) {
    int at = 0;
    for (; at + 4 * PICOSR_BLOCK <= n; at += 4 * PICOSR_BLOCK)
        mix_run(weights + at, 4 * PICOSR_BLOCK, directions + at, apart, amounts, count, limit);
    mix_run(weights + at, n - at, directions + at, apart, amounts, count, limit);
}

static inline int32_t pool_detail(const int16_t *detail) {
    int32_t sum = 0;
    for (int i = 0; i < PICOSR_PATCH_PIXELS; i++)
        sum += detail[i] > 0 ? detail[i] : 0;
    return sum;
}

#endif
