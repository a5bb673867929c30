// Streams each channel of a band through a model. Compiled once for each instruction set.
#pragma once

#include "lut/engine.h"

namespace picosr::lut {
namespace {

inline void interleave(const uint8_t *__restrict planes, size_t size, uint8_t *__restrict out) {
    for (size_t i = 0; i < size; i++)
        for (size_t c = 0; c < 3; c++)
            out[3 * i + c] = planes[c * size + i];
}

// `contexts` has what `row` needs for each channel.
inline void stream_band(const Engine &engine, const Band &band, picosr_lut_row_fn *row,
                        void *const contexts[3]) {
    const picosr_lut_stage *stages = engine.stages.data();
    const int count = int(engine.stages.size()), scale = stages[count - 1].scale, channels = band.channels;
    const int border = picosr_lut_border(stages, count);
    const size_t stride = size_t(band.width) * scale, block = stride * scale;
    const size_t ring = picosr_lut_buffer_size(stages, count, band.width);
    std::vector<uint8_t> rings(ring * channels), planes(block * channels);

    uint8_t *out = band.out;
    for (int y = band.start - border; y < band.stop + border; y++) {
        const uint8_t *in = band.image + (y >= 0 && y < band.height ? size_t(y) * band.width * channels : 0);
        bool written = false;
        for (int c = 0; c < channels; c++) {
            const picosr_lut_stream stream{stages,           count,      band.width,
                                           band.height,      band.start, band.stop,
                                           &rings[c * ring], row,        contexts[c]};
            written = picosr_lut_push(&stream, y, in + c, channels, channels == 1 ? out : &planes[c * block],
                                      ptrdiff_t(stride));
        }
        if (written && channels == 3)
            interleave(planes.data(), block, out);
        if (written)
            out += block * channels;
    }
}

} // namespace
} // namespace picosr::lut
