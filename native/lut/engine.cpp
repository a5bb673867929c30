#include "lut/engine.h"

#include <cstring>

namespace picosr::lut {
namespace {

static_assert(kRun >= 2 * PICOSR_LUT_MAX_REACH, "one more run holds the windows that overhang a row");

int whole_runs(int width) { return (width + kRun - 1) / kRun * kRun; }

Window window_at(const uint8_t *const *rows, const Offset *pixels, Offset from) {
    Window window;
    for (int k = 0; k < 4; k++)
        window.pixels[k] = rows[from.dy + pixels[k].dy] + from.dx + pixels[k].dx;
    return window;
}

// One stage of one plane on vector kernels. It takes rows in order, and keeps the results of merged look-ups
// until the rows below have used them.
class VectorStage {
  public:
    VectorStage(const RowOps &ops, const picosr_lut_stage &stage, const PackedStage &packed, int width)
        : ops(ops), look_ups(ops.look_ups[stage.interval - 4]), stage(stage), packed(packed), width(width),
          length(size_t(whole_runs(width) + kRun) * slots(stage.scale)), bytes(length * (1 + stage.scale)) {
        for (const PackedPattern &pattern : packed.patterns)
            for (int turns = 0; turns < (pattern.merged ? 4 : 1); turns++) {
                const int depth = pattern.merged ? pattern.most.dy - pattern.shifts[turns].dy + 1 : 1;
                rings.push_back({depth, std::vector<int16_t>(depth * length)});
            }
        terms.resize(rings.size());
    }

    void row(const uint8_t *const *rows, uint8_t *out, ptrdiff_t stride) {
        size_t term = 0;
        for (const PackedPattern &pattern : packed.patterns) {
            if (pattern.merged)
                look_up_merged(pattern, rows, term);
            else
                look_up_turns(pattern, rows, term);
            term += pattern.merged ? 4 : 1;
        }
        write_pixels(out, stride);
        done++;
    }

  private:
    struct Ring {
        int depth;
        std::vector<int16_t> sums;
    };

    void look_up_turns(const PackedPattern &pattern, const uint8_t *const *rows, size_t term) {
        Window turns[4];
        for (int k = 0; k < 4; k++)
            turns[k] = window_at(rows, pattern.pixels[k], {0, 0});
        int16_t *sums = rings[term].sums.data();
        look_ups.sum_turns[stage.scale - 1](pattern.table(), turns, whole_runs(width), sums);
        terms[term] = sums;
    }

    void look_up_merged(const PackedPattern &pattern, const uint8_t *const *rows, size_t term) {
        const auto kept = [&](int turns, int dy) {
            Ring &ring = rings[term + turns];
            return &ring.sums[(done + dy - pattern.least.dy) % ring.depth * length];
        };
        const int windows = whole_runs(width + pattern.most.dx - pattern.least.dx);
        for (int dy = done ? pattern.most.dy : pattern.least.dy; dy <= pattern.most.dy; dy++) {
            int16_t *const sums[4] = {kept(0, dy), kept(1, dy), kept(2, dy), kept(3, dy)};
            const Window window = window_at(rows, pattern.pixels[0], {dy, pattern.least.dx});
            look_ups.split_turns[stage.scale - 1](pattern.table(), window, windows, sums);
        }
        for (int turns = 0; turns < 4; turns++) {
            const Offset shift = pattern.shifts[turns];
            terms[term + turns] = kept(turns, shift.dy) + (shift.dx - pattern.least.dx) * slots(stage.scale);
        }
    }

    void write_pixels(uint8_t *out, ptrdiff_t stride) {
        const int scale = stage.scale, count = int(terms.size());
        const bool fit = stage.count << stage.interval <= 64; // a pattern gives at most 4 * 128 * 2^interval
        ops.divide(
            {terms.data(), count, fit ? count : 1, picosr_lut_divisor(&stage), picosr_lut_bias(&stage)},
            whole_runs(width * slots(scale)), bytes.data());
        uint8_t *const block = scale > 1 ? &bytes[length] : bytes.data();
        if (scale > 1)
            ops.unfold[scale - 2](bytes.data(), packed.slot_of, whole_runs(width), block, ptrdiff_t(length));
        for (int i = 0; i < scale; i++)
            std::memcpy(out + i * stride, block + i * length, size_t(width) * scale);
    }

    const RowOps &ops;
    const LookUps &look_ups;
    const picosr_lut_stage &stage;
    const PackedStage &packed;
    const int width;
    const size_t length; // of a row of sums, with its padding
    std::vector<uint8_t> bytes;
    std::vector<Ring> rings; // one for each term
    std::vector<const int16_t *> terms;
    int done = 0;
};

void vector_row(void *plane, int stage, const uint8_t *const *rows, uint8_t *out, ptrdiff_t stride) {
    static_cast<VectorStage *>(plane)[stage].row(rows, out, stride);
}

void interleave(const uint8_t *planes, size_t length, uint8_t *out) {
    for (size_t i = 0; i < length; i++)
        for (size_t c = 0; c < 3; c++)
            out[3 * i + c] = planes[c * length + i];
}

} // namespace

Engine::Engine(std::vector<picosr_lut_stage> model)
    : stages(std::move(model)), packed(stages.begin(), stages.end()) {}

void Engine::run(const RowOps *ops, const Band &band) const {
    const int count = int(stages.size()), channels = band.channels, width = band.width;
    const size_t stride = size_t(width) * scale(), block = stride * scale();
    const size_t buffer_size = picosr_lut_buffer_size(stages.data(), count, width) + kRun;
    std::vector<uint8_t> buffers(buffer_size * channels), planes(block * channels);

    // The channels go down the band together, so that they find the same table rows in the cache.
    std::vector<VectorStage> vector_stages;
    for (int i = 0; ops && i < channels * count; i++)
        vector_stages.emplace_back(*ops, stages[i % count], packed[i % count], width);
    std::vector<picosr_lut_stream> streams;
    for (int c = 0; c < channels; c++)
        streams.push_back({stages.data(), count, width, band.height, band.start, band.stop,
                           &buffers[c * buffer_size], ops ? vector_row : nullptr,
                           ops ? &vector_stages[c * count] : nullptr});

    const int border = picosr_lut_border(stages.data(), count);
    uint8_t *out = band.out;
    for (int y = band.start - border; y < band.stop + border; y++) {
        const uint8_t *in = band.image + (y >= 0 && y < band.height ? size_t(y) * width * channels : 0);
        bool written = false;
        for (int c = 0; c < channels; c++)
            written = picosr_lut_push(&streams[c], y, in + c, channels,
                                      channels == 1 ? out : &planes[c * block], ptrdiff_t(stride));
        if (written && channels == 3)
            (ops ? ops->interleave : interleave)(planes.data(), block, out);
        if (written)
            out += block * channels;
    }
}

} // namespace picosr::lut
