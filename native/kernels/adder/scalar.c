#include "adder.h"

#include <stdlib.h>

void picosr_distances_scalar(const picosr_adder_row *row, const uint8_t *weights, int32_t *sums) {
    const int run = row->size * row->inputs, taps = row->size * run;
    for (int x = 0; x < row->width; x++)
        for (int o = 0; o < row->outputs; o++) {
            const uint8_t *weight = weights + (ptrdiff_t)(o / 8 * 8) * taps + o % 8 * 8;
            int32_t sum = 0;
            for (int y = 0; y < row->size; y++) {
                const uint8_t *pixel = row->pixels + y * row->stride + (ptrdiff_t)x * row->inputs;
                for (int i = 0; i < run; i += 8, weight += 64)
                    for (int j = 0; j < 8; j++)
                        sum += abs(pixel[i + j] - weight[j]);
            }
            *sums++ = sum;
        }
}

void picosr_products_scalar(const picosr_adder_row *row, const int16_t *weights, int32_t *sums) {
    const int run = row->size * row->inputs, taps = (row->size * run + 15) / 16 * 16;
    int16_t window[PICOSR_ADDER_MAX_TAPS] = {0};
    for (int x = 0; x < row->width; x++) {
        for (int y = 0; y < row->size; y++) {
            const uint8_t *pixel = row->pixels + y * row->stride + (ptrdiff_t)x * row->inputs;
            for (int i = 0; i < run; i++)
                window[y * run + i] = pixel[i];
        }
        for (int o = 0; o < row->outputs; o++) {
            int32_t sum = 0;
            for (int i = 0; i < taps; i++)
                sum += window[i] * weights[o * taps + i];
            *sums++ = sum;
        }
    }
}
