// The filter takes as many output rows at once as a vector has words, and holds them transposed between the
// passes.
#define PICOSR_NARROW
#include "simd/simd.h"

#include "kernels/stretch/stretch.h"

#include <algorithm>

namespace {

constexpr size_t WORDS = V / 2, BLOCK = 16;

INLINE Vector weight_of(const picosr_tap &tap) {
    int32_t twice;
    memcpy(&twice, tap.weight, sizeof twice);
    return splat32(twice);
}

// Each round is a perfect shuffle of eight vectors, within their lanes.
template <Wide Zip(Vector, Vector)> INLINE void shuffle(Vector *vectors, int rounds) {
    UNROLL(4)
    for (int round = 0; round < rounds; round++) {
        Wide mixed[4];
        for (int i = 0; i < 4; i++)
            mixed[i] = Zip(vectors[i], vectors[i + 4]);
        for (int i = 0; i < 4; i++)
            vectors[2 * i] = mixed[i].low, vectors[2 * i + 1] = mixed[i].high;
    }
}

// Fills eight of each input sample's words in the scratch, with the output rows from `top` on.
void filter_down(const picosr_stretching job, size_t top, int16_t *scratch) {
    const picosr_tap *taps[8];
    for (size_t r = 0; r < 8; r++)
        taps[r] = job.down + std::min(top + r, job.out_rows - 1) * job.down_count;
    for (size_t start = 0; start < job.length; start += WORDS) {
        const size_t x = std::min(start, job.length - WORDS); // The last block overlaps.
        Vector sums[8] = {};
        for (size_t k = 0; k < job.down_count; k++) {
            UNROLL(8)
            for (int r = 0; r < 8; r++) {
                const Vector samples = load_widened(job.image + x + taps[r][k].offset * job.length);
                sums[r] = add16(sums[r], scale16(shift_left16(samples, 7), weight_of(taps[r][k])));
            }
        }
        shuffle<zip16>(sums, 3);
        for (int i = 0; i < 8; i++)
            store_lanes(scratch + (x + i) * WORDS, 8 * V, sums[i]);
    }
}

// Gives eight neighbouring output samples, each as a vector of rows.
INLINE void filter_eight(const picosr_stretching &job, size_t x, Vector *sums) {
    const picosr_tap *taps = job.along + x * job.along_count;
    for (int i = 0; i < 8; i++)
        sums[i] = splat16(16);
    for (size_t k = 0; k < job.along_count; k++) {
        UNROLL(8)
        for (int i = 0; i < 8; i++) {
            const picosr_tap &tap = taps[i * job.along_count + k];
            sums[i] = add16(sums[i], scale16(load(job.scratch + tap.offset * WORDS), weight_of(tap)));
        }
    }
}

void filter_along(const picosr_stretching job, size_t top) {
    const size_t rows = std::min(WORDS, job.out_rows - top);
    for (size_t start = 0; start < job.out_length; start += BLOCK) {
        const size_t x = std::min(start, job.out_length - BLOCK);
        Vector bytes[8];
        for (int half = 0; half < 2; half++) {
            Vector sums[8];
            filter_eight(job, x + 8 * half, sums);
            for (int i = 0; i < 4; i++)
                bytes[4 * half + i] =
                    narrow_u8({shift_right16(sums[2 * i], 5), shift_right16(sums[2 * i + 1], 5)});
        }
        shuffle<zip8>(bytes, 4);
        uint8_t *const out = job.out + top * job.out_length + x, spare[WORDS][BLOCK];
        for (size_t r = 0; r < 8; r++)
            if (rows == WORDS)
                store_lanes(out + r * job.out_length, 8 * job.out_length, bytes[r]);
            else
                store_lanes(spare[r], 8 * BLOCK, bytes[r]);
        for (size_t r = 0; rows < WORDS && r < rows; r++)
            memcpy(out + r * job.out_length, spare[r], BLOCK);
    }
}

} // namespace

void VERSION(picosr_stretch)(const picosr_stretching *job) {
    static_assert(WORDS <= PICOSR_STRETCH_ROWS);
    if (job->length < WORDS || job->out_length < BLOCK)
        return picosr_stretch_scalar(job);
    for (size_t top = 0; top < job->out_rows; top += WORDS) {
        for (size_t first = 0; first < WORDS; first += 8)
            filter_down(*job, top + first, job->scratch + first);
        filter_along(*job, top);
    }
}
