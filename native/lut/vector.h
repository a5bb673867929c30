// The row operations that each instruction set provides. engine.cpp strings them together.
//
// A table of pairs joins each entry with its neighbour along the fourth axis, which every walk through a cell
// crosses once. A look-up is then four loads along a walk over the other three axes, each with two weights,
// and the pairs suit multiply-add instructions. Its rows are [fourth][first][second][third].
//
// A table of cells has one value a row. It keeps the sixteen corners of each cell together, so a look-up is
// one load and a byte shuffle. A cell's number has four bits an axis, and a corner's one, first axis highest.
//
// A pixel's sums take 1, 4 or 16 slots, in groups of four that a quarter turn of the block moves up by one.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __GNUC__
#define PICOSR_PRAGMA(text) _Pragma(#text)
#define PICOSR_UNROLL(times) PICOSR_PRAGMA(GCC unroll times)
#define PICOSR_NOINLINE __attribute__((noinline))
#else
#define PICOSR_UNROLL(times)
#define PICOSR_NOINLINE __declspec(noinline)
#endif

namespace picosr::lut {

// Operations work on whole runs, so every row that they read or write is padded to a multiple of this.
constexpr int kRun = 32;

constexpr int slots(int scale) { return scale <= 2 ? scale * scale : 16; }

// The four rows of pixels that a pattern reads, each at its own offset.
struct Window {
    const uint8_t *pixels[4];
};

// Rows of int16 sums, to be added up and made into pixels.
struct Terms {
    const int16_t *const *rows;
    int count;
    int group; // so many rows can be added without leaving int16; it divides `count`
    int divisor, bias;
};

// A product with 1 / divisor is a little off, which would break ties. Adding this rounds it to a multiple of
// 2^-13, where ties are exact again and nothing else becomes one: divisors are at most 2^12.
constexpr int kSnap = 1536;

struct LookUps {
    // The sum over a pattern's four turns, by scale - 1: from cells, or from 4, 16 or 16 pairs a row.
    void (*sum_turns[4])(const int8_t *table, const Window *turns, int width, int16_t *out);
    // One look-up in 4 or 16 pairs that hold four turns side by side, each to its own row, by scale - 1.
    void (*split_turns[2])(const int8_t *table, Window window, int width, int16_t *const *out);
};

struct RowOps {
    LookUps look_ups[3]; // by interval - 4
    void (*divide)(const Terms &terms, int length, uint8_t *out);
    // Slots to `scale` rows of pixels, by scale - 2. `slot_of` is for the cells of a 4 x 4 block.
    void (*unfold[3])(const uint8_t *in, const uint8_t *slot_of, int width, uint8_t *out, ptrdiff_t stride);
    // Three planes, `length` apart, to interleaved pixels. This one writes no padding.
    void (*interleave)(const uint8_t *planes, size_t length, uint8_t *out);
};

extern const RowOps avx2, neon;

} // namespace picosr::lut
