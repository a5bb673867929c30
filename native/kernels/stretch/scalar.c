#include "kernels/stretch/stretch.h"

#include "engine/stage.h"

static int weighted(int value, picosr_tap tap) {
    return picosr_floor_shift(value * tap.weight[0] + 16384, 15);
}

void picosr_stretch_scalar(const picosr_stretching *job) {
    for (size_t y = 0; y < job->out_rows; y++) {
        const picosr_tap *down = job->down + y * job->down_count, *along = job->along;
        for (size_t x = 0; x < job->length; x++) {
            int sum = 0;
            for (size_t k = 0; k < job->down_count; k++)
                sum += weighted(job->image[down[k].offset * job->length + x] << 7, down[k]);
            job->scratch[x] = (int16_t)sum;
        }
        for (size_t x = 0; x < job->out_length; x++) {
            int sum = 16;
            for (size_t k = 0; k < job->along_count; k++, along++)
                sum += weighted(job->scratch[along->offset], *along);
            job->out[y * job->out_length + x] = (uint8_t)(picosr_clamp((int16_t)sum, 0, 8191) >> 5);
        }
    }
}
