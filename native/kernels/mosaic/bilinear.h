// Bilinear demosaicing.
#pragma once

#include <type_traits>

#include "kernels/mosaic/cells.h"

namespace picosr::mosaic {

// Whole numbers round half up. Floats are added in pairs, so equal ones give themselves back.
template <class T> T mean(T a, T b, T c, T d) {
    if constexpr (std::is_integral_v<T>)
        return T((a + b + c + d + 2) >> 2);
    else
        return (a / 4 + b / 4) + (c / 4 + d / 4);
}

// A row that holds green and colour `Own`, which is at the columns of parity `phase`. Rows are readable from
// column -1 to `width`.
template <int Own, class T>
void bilinear_row_of(const T *up, const T *at, const T *down, int width, int phase, T *__restrict out) {
    for (int x = phase; x < width; x += 2) {
        out[3 * x + Own] = at[x];
        out[3 * x + 1] = mean(at[x - 1], at[x + 1], up[x], down[x]);
        out[3 * x + 2 - Own] = mean(up[x - 1], up[x + 1], down[x - 1], down[x + 1]);
    }
    for (int x = 1 - phase; x < width; x += 2) {
        out[3 * x + Own] = mean(at[x - 1], at[x + 1], at[x - 1], at[x + 1]);
        out[3 * x + 1] = at[x];
        out[3 * x + 2 - Own] = mean(up[x], down[x], up[x], down[x]);
    }
}

// Row `y` of `rows`, which has the size and the pattern of `like`.
template <class T, class Sample> void bilinear_row(Ring<T> &rows, const Mosaic<Sample> &like, int y, T *out) {
    const int blue = (y ^ like.red_row) & 1;
    (blue ? bilinear_row_of<2, T> : bilinear_row_of<0, T>)(rows[y - 1], rows[y], rows[y + 1], like.width,
                                                           like.red_column ^ blue, out);
}

template <class T> void bilinear_band(const Mosaic<T> &mosaic, int start, int stop, T *out) {
    Ring<T> rows(mosaic.width);
    for (int y = start - 2; y < stop; y++) {
        rows.load(mosaic, y + 1);
        if (y >= start)
            bilinear_row(rows, mosaic, y, out + ptrdiff_t(y - start) * 3 * mosaic.width);
    }
}

} // namespace picosr::mosaic
