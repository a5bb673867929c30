#include "adapt/loops.h"
#include "simd/simd.h"

void VERSION(picosr_mix)(int8_t *weights, int n, const int8_t *directions, ptrdiff_t apart,
                         const int32_t *amounts, int count, int limit) {
    mix_weights(weights, n, directions, apart, amounts, count, limit);
}

int32_t VERSION(picosr_pool)(const int16_t *detail) { return pool_detail(detail); }
