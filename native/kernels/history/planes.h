// Between a frame's samples and the planes that are merged.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/history/history.h"
#include "kernels/history/words.h"

namespace picosr::history {
namespace {

// Repeats the edges of the first `width` by `height` samples, out to `margin` past the plane.
void repeat_edges(Plane plane, int width, int height, int margin = MARGIN) {
    const int end = plane.width + margin;
    for (int y = 0; y < height; y++) {
        int16_t *row = plane.at(0, y);
        std::fill(row - margin, row, row[0]);
        std::fill(row + width, row + end, row[width - 1]);
    }
    for (int y = -margin; y < plane.height + margin; y = y == -1 ? height : y + 1)
        std::copy_n(plane.at(-margin, y < 0 ? 0 : height - 1), margin + end, plane.at(-margin, y));
}

template <class T> T *row_of(const Samples &samples, int y) {
    return static_cast<T *>(samples.first) + y * samples.row;
}

template <class T> void take_row(const T *RESTRICT from, int width, int bits, int16_t *RESTRICT to) {
    const int top = (1 << bits) - 1, up = 16 - bits;
    for (int x = 0; x < width; x++)
        to[x] =
            int16_t(sizeof(T) == 1 ? from[x] << (BITS - 8) : ((std::min<int>(from[x], top) << up) + 4) >> 3);
}

template <class T> void give_row(const int16_t *RESTRICT from, int width, int bits, T *RESTRICT to) {
    const int top = (1 << bits) - 1, down = 16 - bits, half = 1 << down >> 1;
    for (int x = 0; x < width; x++)
        if constexpr (sizeof(T) == 1)
            to[x] = T(std::clamp<int16_t>(int16_t(from[x] + 16) >> (BITS - 8), 0, 255));
        else
            to[x] = T(std::clamp((from[x] * 8 + half) >> down, 0, top));
}

void take(const Samples *from, const Plane *to, int count) {
    const int width = from->width, height = from->height;
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < count; i++)
            if (from->bits > 8)
                take_row(row_of<uint16_t>(from[i], y), width, from->bits, to[i].at(0, y));
            else
                take_row(row_of<uint8_t>(from[i], y), width, 8, to[i].at(0, y));
        for (int x = 0; count == 3 && x < width; x += WORDS) {
            const Words red = read(to[0].at(x, y)), green = read(to[1].at(x, y)), blue = read(to[2].at(x, y));
            write(to[0].at(x, y), (red + green + blue) * all(10923));
            write(to[1].at(x, y), (red - blue) * all(16384));
            write(to[2].at(x, y), (red + blue - green - green) * all(8192));
        }
    }
    for (int i = 0; i < count; i++)
        repeat_edges(to[i], width, height);
}

void give(const Plane *from, const Samples *to, int count) {
    std::vector<int16_t> colours(3 * from->width);
    int16_t *red = colours.data(), *green = red + from->width, *blue = green + from->width;
    for (int y = 0; y < to->height; y++) {
        for (int x = 0; count == 3 && x < to->width; x += WORDS) {
            const Words mean = read(from[0].at(x, y)), warmth = read(from[1].at(x, y));
            const Words tint = read(from[2].at(x, y)) * all(21845);
            write(red + x, mean + tint + warmth);
            write(green + x, mean - tint - tint);
            write(blue + x, mean + tint - warmth);
        }
        for (int i = 0; i < count; i++) {
            const int16_t *row = count == 3 ? red + i * from->width : from->at(0, y);
            if (to->bits > 8)
                give_row(row, to->width, to->bits, row_of<uint16_t>(to[i], y));
            else
                give_row(row, to->width, 8, row_of<uint8_t>(to[i], y));
        }
    }
}

void halve(Plane from, Plane to) {
    for (int y = 0; y < from.height / 2; y++) {
        const int16_t *RESTRICT upper = from.at(0, 2 * y), *RESTRICT lower = upper + from.row;
        int16_t *RESTRICT row = to.at(0, y);
        for (int x = 0; x < from.width / 2; x++)
            row[x] = int16_t(int16_t(upper[2 * x] + lower[2 * x]) >> 2) +
                     int16_t(int16_t(upper[2 * x + 1] + lower[2 * x + 1]) >> 2);
    }
    repeat_edges(to, from.width / 2, from.height / 2);
}

} // namespace
} // namespace picosr::history
