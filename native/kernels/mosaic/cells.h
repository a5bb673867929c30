// A Bayer mosaic of any pattern and size, read as if it went on for ever.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace picosr::mosaic {

// Past either end of `size` samples, at least 2, the nearest one of the same colour repeats.
inline int nearest_like(int at, int size) {
    return at < 0 ? at & 1 : at < size ? at : size - 2 + ((at - size) & 1);
}

template <class Sample> struct Mosaic {
    const Sample *samples;
    int height, width;
    int red_row, red_column; // 0 or 1

    const Sample *row(int y) const { return samples + ptrdiff_t(nearest_like(y, height)) * width; }

    // Copies columns `from` to `to` of row `y`, which must take in the whole of it.
    template <class To> void copy_row(int y, int from, int to, To *out) const {
        const Sample *in = row(y);
        for (int x = from; x < 0; x++)
            *out++ = in[nearest_like(x, width)];
        out = std::copy_n(in, width, out);
        for (int x = width; x < to; x++)
            *out++ = in[nearest_like(x, width)];
    }
};

// The last rows of a plane, each with a margin at both ends. ROWS is a power of two.
template <class T, int ROWS = 8> class Ring {
  public:
    static constexpr int MARGIN = 4;

    explicit Ring(int width) : stride(width + 2 * MARGIN), values(ROWS * stride) {}
    T *operator[](int y) { return values.data() + (y & (ROWS - 1)) * stride + MARGIN; }

    template <class Sample> void load(const Mosaic<Sample> &mosaic, int y) {
        mosaic.copy_row(y, -MARGIN, mosaic.width + MARGIN, (*this)[y] - MARGIN);
    }

  private:
    size_t stride;
    std::vector<T> values;
};

} // namespace picosr::mosaic
