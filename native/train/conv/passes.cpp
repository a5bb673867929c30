// The passes of a twin's convolution, for every instruction set.
#include <algorithm>
#include <memory>
#include <vector>

#include "train/conv/conv.h"
#include "train/conv/points.h"

namespace picosr::conv_block {
namespace {

constexpr int GROUP = 24; // tiles worked on together, whose points stay in the cache

// Element (row, k) of a product's left side is at[row * row_step + k * step].
struct Left {
    const float *at;
    ptrdiff_t row_step, step;
};

template <bool Adds, int Rows, int Vectors>
inline void multiply_block(Left left, const float *right, int depth, ptrdiff_t columns, float *out) {
    Floats sums[Rows][Vectors];
    UNROLL(6)
    for (int r = 0; r < Rows; r++)
        for (int v = 0; v < Vectors; v++)
            sums[r][v] = Adds ? load_floats(out + r * columns + v * FLOATS) : splat_float(0);
    for (int k = 0; k < depth; k++, left.at += left.step, right += columns) {
        Floats row[Vectors];
        for (int v = 0; v < Vectors; v++)
            row[v] = load_floats(right + v * FLOATS);
        UNROLL(6)
        for (int r = 0; r < Rows; r++)
            for (int v = 0; v < Vectors; v++)
                sums[r][v] = add_product(sums[r][v], splat_float(left.at[r * left.row_step]), row[v]);
    }
    UNROLL(6)
    for (int r = 0; r < Rows; r++)
        for (int v = 0; v < Vectors; v++)
            store_floats(out + r * columns + v * FLOATS, sums[r][v]);
}

// Takes `Rows` rows at a time while there are so many, and then the rest by fewer.
template <bool Adds, int Rows = 6>
inline void multiply(Left left, const float *right, int rows, int depth, int columns, float *out) {
    // Eight rows are quicker as four and four than as six and two.
    for (; rows >= Rows && !(Rows == 6 && rows == 8); rows -= Rows) {
        int c = 0;
        for (; c + 2 * FLOATS <= columns; c += 2 * FLOATS)
            multiply_block<Adds, Rows, 2>(left, right + c, depth, columns, out + c);
        if (c < columns)
            multiply_block<Adds, Rows, 1>(left, right + c, depth, columns, out + c);
        left.at += Rows * left.row_step, out += Rows * columns;
    }
    if constexpr (Rows > 1)
        multiply<Adds, Rows == 6 ? 4 : 1>(left, right, rows, depth, columns, out);
}

// A map's channels at every point of a group of tiles, and the ways between the two.
class Points {
  public:
    Points(const Shape &shape, int channels)
        : channels(channels), shape(shape), step(GROUP * channels + LINE), zeros(channels),
          lines(new Line[POINTS * step / LINE]) {}

    float *at(int point) const { return lines[0].at + point * step; }

    template <class Way> void read(const float *map, int first, int count) {
        for (int t = 0; t < count; t++) {
            const float *pixels[Way::FROM * Way::FROM];
            each_pixel<Way::FROM>(first + t, [&](int i, ptrdiff_t offset) {
                pixels[i] = offset < 0 ? zeros.data() : map + offset;
            });
            float *to = at(0) + t * channels;
            const ptrdiff_t step = this->step;
            for (int c = 0; c < channels; c += FLOATS)
                transform<Way>([&](int i) { return load_floats(pixels[i] + c); },
                               [&](int i, Floats value) { store_floats(to + i * step + c, value); });
        }
    }

    // Calls `put(its offset in the map, its first channel, values)` for each vector of the tiles' pixels.
    template <class Put> void write(int first, int count, Put put) const {
        for (int t = 0; t < count; t++) {
            ptrdiff_t offsets[16];
            each_pixel<4>(first + t, [&](int i, ptrdiff_t offset) { offsets[i] = offset; });
            const float *from = at(0) + t * channels;
            const ptrdiff_t step = this->step;
            for (int c = 0; c < channels; c += FLOATS)
                transform<PointsToTile>([&](int i) { return load_floats(from + i * step + c); },
                                        [&](int i, Floats value) {
                                            if (offsets[i] >= 0)
                                                put(offsets[i] + c, c, value);
                                        });
        }
    }

    // Becomes `from` times a matrix for each point.
    void filter(const Points &from, const float *filters, int count) {
        for (int p = 0; p < POINTS; p++, filters += from.channels * channels)
            multiply<false>({from.at(p), from.channels, 1}, filters, count, from.channels, channels, at(p));
    }

    const int channels;

  private:
    // Goes over a square about a tile. A pixel outside the map has an offset below zero.
    template <int Side, class Visit> void each_pixel(int tile, Visit visit) const {
        const int across = (shape.width + 3) / 4, rim = (Side - 4) / 2;
        const int top = tile / across * 4 - rim, left = tile % across * 4 - rim;
        const bool within = top >= 0 && left >= 0 && top + Side <= shape.height && left + Side <= shape.width;
        for (int dy = 0; dy < Side; dy++)
            for (int dx = 0; dx < Side; dx++) {
                const int y = top + dy, x = left + dx;
                const bool inside = within || (y >= 0 && y < shape.height && x >= 0 && x < shape.width);
                visit(dy * Side + dx, inside ? (ptrdiff_t(y) * shape.width + x) * channels : -1);
            }
    }

    // The points lie an odd number of cache lines apart, or they would compete for a few of its sets.
    static constexpr int LINE = 16;
    struct alignas(4 * LINE) Line {
        float at[LINE];
    };

    const Shape shape;
    const ptrdiff_t step;
    const std::vector<float> zeros;
    const std::unique_ptr<Line[]> lines;
};

template <class Work> void each_group(const Shape &shape, Work work) {
    const int tiles = (shape.height + 3) / 4 * ((shape.width + 3) / 4);
    for (int first = 0; first < tiles; first += GROUP)
        work(first, std::min(GROUP, tiles - first));
}

void through_relu(const Shape &shape, const float *y, const float *of_y, float *__restrict of_z,
                  float *of_biases) {
    const int n = shape.width * shape.outputs;
    std::vector<float> totals(n);
    float *__restrict total = totals.data();
    const bool relu = y;
    y = relu ? y : of_y;
    for (int row = 0; row < shape.height; row++, y += n, of_y += n, of_z += n)
        for (int i = 0; i < n; i++) {
            const float gradient = of_y[i];
            total[i] += of_z[i] = y[i] <= 0 && relu ? 0 : gradient;
        }
    for (int i = 0; i < n; i += shape.outputs)
        for (int o = 0; o < shape.outputs; o++)
            of_biases[o] += total[i + o];
}

} // namespace

void VERSION(conv_forward)(const Shape &shape, const float *x, const float *filters, const float *biases,
                           const float *residual, bool relu, float step, float *y) {
    const Floats large = splat_float(3 << 22); // A float of this size has no room for a fraction.
    const Floats size = splat_float(step), inverse = splat_float(step ? 1 / step : 0);
    Points windows(shape, shape.inputs), tiles(shape, shape.outputs);
    each_group(shape, [&](int first, int count) {
        windows.read<WindowToPoints>(x, first, count);
        tiles.filter(windows, filters, count);
        tiles.write(first, count, [=](ptrdiff_t at, int channel, Floats value) {
            value = add_floats(value, load_floats(biases + channel));
            value = residual ? add_floats(value, load_floats(residual + at)) : value;
            value = step ? multiply_floats(subtract_floats(add_product(large, value, inverse), large), size)
                         : value;
            store_floats(y + at, relu ? max_floats(splat_float(0), value) : value);
        });
    });
}

// The input's gradient is a convolution of `of_z` too, and the filters' gradient shares its windows.
void VERSION(conv_backward)(const Shape &shape, const float *x, const float *turned, const float *y,
                            const float *of_y, float *of_z, float *of_x, float *of_turned, float *of_biases) {
    through_relu(shape, y, of_y, of_z, of_biases);
    Points windows(shape, shape.outputs), tiles(shape, shape.inputs);
    each_group(shape, [&](int first, int count) {
        windows.read<WindowToPoints>(of_z, first, count);
        tiles.read<TileToPoints>(x, first, count);
        for (int p = 0; p < POINTS; p++)
            multiply<true>({windows.at(p), 1, shape.outputs}, tiles.at(p), shape.outputs, count, shape.inputs,
                           of_turned + ptrdiff_t(p) * shape.outputs * shape.inputs);
        tiles.filter(windows, turned, count);
        tiles.write(first, count, [=](ptrdiff_t at, int, Floats value) { store_floats(of_x + at, value); });
    });
}

} // namespace picosr::conv_block
