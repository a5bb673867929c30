#include "kernels/detail/detail.h"

#include <math.h>

/* Fourth differences, since the interpolation follows an even curve exactly. Below the first, real detail is
 * smaller than the model's rounding. */
static const float SMOOTH = 2, BUSY = 6;

static float greater(float a, float b) { return a > b ? a : b; }
static float within(float a, float low, float high) { return greater(a < high ? a : high, low); }

static float bend(const float *at, size_t step) {
    const float a = at[step] - at[0], b = at[2 * step] - at[step], c = at[3 * step] - at[2 * step],
                d = at[4 * step] - at[3 * step];
    return fabsf(((d - c) - (c - b)) - ((c - b) - (b - a)));
}

void picosr_weigh_detail(const float *__restrict padded, size_t height, size_t width, size_t channels,
                         float *__restrict bends, float *__restrict weights) {
    const size_t length = width * channels, given = length + 4 * channels, row = length + 2 * channels;
    for (size_t y = 0; y < height; y++) {
        const float *above = padded + y * given + 2 * channels, *left = padded + (y + 2) * given;
        for (size_t i = 0; i < length; i++)
            bends[(y + 1) * row + channels + i] = greater(bend(above + i, given), bend(left + i, channels));
    }
    for (size_t y = 0; y < height; y++) { /* Each pixel takes the greatest bend of the 3x3 around it. */
        float *most = bends + y * row;
        for (size_t i = 0; i < row; i++)
            most[i] = greater(most[i], greater(most[row + i], most[2 * row + i]));
        for (size_t i = 0; i < length; i++) {
            const float around = greater(most[i], greater(most[i + channels], most[i + 2 * channels]));
            weights[y * length + i] = within((around - SMOOTH) / (BUSY - SMOOTH), 0, 1);
        }
    }
}

static void spread_weights(const picosr_detailing *job, const float *weights) {
    for (size_t c = 0; c < job->channels; c++) {
        float *to = job->scratch + c;
        for (size_t x = 0; x < job->width; x++) {
            const float weight = weights[x * job->channels + c] * job->step;
            for (int64_t n = job->across[x]; n > 0; n--, to += job->channels)
                *to = weight;
        }
    }
}

static inline float detailed(const picosr_detailing *job, size_t row, size_t i) {
    const float detail = (job->coarse[row + i] - job->plain[row + i]) * job->scratch[i];
    return within(detail + job->exact[row + i], job->low, job->high);
}

void picosr_add_detail(const picosr_detailing *given, float *__restrict floats, uint16_t *__restrict words) {
    const picosr_detailing job = *given;
    const float rounder = 1 << 23; /* Floats of this size are whole, so adding it rounds half to even. */
    for (size_t y = 0, row = 0; y < job.height; y++) {
        spread_weights(&job, job.weights + y * job.width * job.channels);
        for (int64_t n = job.down[y]; n > 0; n--, row += job.length)
            if (floats)
                for (size_t i = 0; i < job.length; i++)
                    floats[row + i] = detailed(&job, row, i);
            else
                for (size_t i = 0; i < job.length; i++)
                    words[row + i] = (uint16_t)(int32_t)(detailed(&job, row, i) + rounder);
    }
}
