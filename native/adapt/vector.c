#include "adapt/loops.h"
#include "adapt/measures.h"
#include "simd/simd.h"

void VERSION(picosr_mix)(int8_t *weights, int n, const int8_t *directions, ptrdiff_t apart,
                         const int32_t *amounts, int count, int limit) {
    mix_weights(weights, n, directions, apart, amounts, count, limit);
}

int32_t VERSION(picosr_pool)(const int16_t *detail) { return pool_detail(detail); }

void VERSION(picosr_measure)(const uint8_t *colours, uint8_t *luma, void *memory, int32_t *measures) {
    measure_tile(colours, luma, memory, measures);
}

void VERSION(picosr_weigh)(const int16_t *rows, int outputs, const int16_t *in, int32_t *out) {
    weigh_tile(rows, outputs, in, out);
}
