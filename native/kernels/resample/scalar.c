#include "resample.h"

static inline float load(const picosr_resampling *job, size_t at) {
    switch (job->type) {
    case PICOSR_UINT8:
        return ((const uint8_t *)job->image)[at];
    case PICOSR_UINT16:
        return ((const uint16_t *)job->image)[at];
    default:
        return ((const float *)job->image)[at];
    }
}

static inline int32_t round_and_clip(float value, float top) {
    value += 0.5f;
    return (int32_t)(value < 0 ? 0 : value > top ? top : value);
}

static inline void store(const picosr_resampling *job, size_t at, float value) {
    switch (job->type) {
    case PICOSR_UINT8:
        ((uint8_t *)job->out)[at] = (uint8_t)round_and_clip(value, UINT8_MAX);
        break;
    case PICOSR_UINT16:
        ((uint16_t *)job->out)[at] = (uint16_t)round_and_clip(value, UINT16_MAX);
        break;
    default:
        ((float *)job->out)[at] = value;
    }
}

static void filter_down(const picosr_resampling *job, size_t y, float *line) {
    const size_t length = job->width * job->channels;
    const int32_t *index = job->rows.indices + y * job->rows.count;
    const float *weight = job->rows.weights + y * job->rows.count;
    for (size_t i = 0; i < length; i++) {
        const float first = load(job, index[0] * length + i);
        float sum = first;
        for (size_t k = 1; k < job->rows.count; k++)
            sum += weight[k] * (load(job, index[k] * length + i) - first);
        line[i] = sum;
    }
}

static void filter_along(const picosr_resampling *job, size_t y, const float *line) {
    const size_t channels = job->channels;
    for (size_t x = 0; x < job->columns.outputs; x++) {
        const int32_t *index = job->columns.indices + x * job->columns.count;
        const float *weight = job->columns.weights + x * job->columns.count;
        for (size_t c = 0; c < channels; c++) {
            const float first = line[index[0] * channels + c];
            float sum = first;
            for (size_t k = 1; k < job->columns.count; k++)
                sum += weight[k] * (line[index[k] * channels + c] - first);
            store(job, (y * job->columns.outputs + x) * channels + c, sum);
        }
    }
}

void picosr_resample_scalar(const picosr_resampling *job) {
    for (size_t y = 0; y < job->rows.outputs; y++) {
        filter_down(job, y, job->scratch);
        filter_along(job, y, job->scratch);
    }
}
