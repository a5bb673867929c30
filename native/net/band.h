// A table network on a band of an image in memory.
#pragma once

#include <algorithm>
#include <vector>

#include "mosaic/cells.h"
#include "net/net.h"

namespace picosr::net {

// A stream with a buffer of its own.
class Stream : public picosr_net_stream {
  public:
    Stream(const picosr_net &net, const picosr_net_kernels &kernels, int width, int carried)
        : buffer((picosr_net_start(this, &net, &kernels, width, carried, nullptr) + ALIGNMENT) /
                 sizeof(int16_t)) {
        const size_t past = reinterpret_cast<uintptr_t>(buffer.data()) % ALIGNMENT;
        picosr_net_start(this, &net, &kernels, width, carried,
                         buffer.data() + (ALIGNMENT - past) / sizeof(int16_t));
    }
    Stream(const Stream &) = delete;

  private:
    static constexpr size_t ALIGNMENT = 64; // a vector that straddles two cache lines costs two accesses
    std::vector<int16_t> buffer;
};

// Enlarges rows start..stop of an image of `colours` interleaved channels.
inline void upscale_band(const picosr_net &net, const picosr_net_kernels &kernels, int scale,
                         const uint8_t *image, int height, int width, int colours, int start, int stop,
                         uint8_t *out) {
    Stream stream(net, kernels, width, colours == 3 ? 3 : 0);
    const ptrdiff_t row = ptrdiff_t(width) * colours;
    for (int y = start - stream.border; y < stop + stream.border; y++)
        if (picosr_net_upscale(&stream, scale, image + std::clamp(y, 0, height - 1) * row, out, row * scale))
            out += row * scale * scale;
}

// Fills in rows start..stop of a mosaic. Cells begin at a red sample, so the outer ones may overhang the
// image.
inline void demosaic_band(const picosr_net &net, const picosr_net_kernels &kernels,
                          const mosaic::Mosaic<uint8_t> &mosaic, int start, int stop, uint8_t *out) {
    const int left = mosaic.red_column, span = (mosaic.width + left + 1) / 2 * 2;
    Stream stream(net, kernels, span / 2, 0);
    std::vector<uint8_t> in(2 * size_t(span)), made(3 * in.size());
    const int lag = 2 * stream.border;
    for (int y = start - ((start ^ mosaic.red_row) & 1) - lag; y < stop + lag; y += 2) {
        for (int i = 0; i < 2; i++)
            mosaic.copy_row(y + i, -left, span - left, in.data() + i * span);
        if (picosr_net_demosaic(&stream, in.data(), in.data() + span, made.data(), 3 * span))
            for (int i = y - lag < start; i < 2 && y - lag + i < stop; i++)
                out = std::copy_n(made.data() + 3 * (i * span + left), 3 * mosaic.width, out);
    }
}

} // namespace picosr::net
