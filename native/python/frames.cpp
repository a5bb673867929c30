// The kernels that relate a frame of video to the one before it.
#include <nanobind/stl/vector.h>

#include "kernels/changes/changes.h"
#include "kernels/history/history.h"
#include "python/bind.h"

namespace picosr {
namespace {

// Rows, samples and the bytes of a sample. Only the rows may lie apart.
using Bytes = nb::ndarray<const uint8_t, nb::ndim<3>, nb::device::cpu>;

bool has_whole_rows(const Bytes &plane) {
    return (plane.shape(2) == 1 || plane.stride(2) == 1) &&
           (plane.shape(1) == 1 || plane.stride(1) == int64_t(plane.shape(2)));
}

void find_changes(Bytes a, Bytes b, int across, int down, Array<int32_t, 3> boxes) {
    require(has_shape(b, a.shape(0), a.shape(1), a.shape(2)) && has_whole_rows(a) && has_whole_rows(b),
            "changes: the planes differ in shape, or their rows have gaps");
    require(across > 0 && down > 0 && PICOSR_CHANGE_TILE % across == 0 && PICOSR_CHANGE_TILE % down == 0 &&
                boxes.shape(0) * PICOSR_CHANGE_TILE >= a.shape(0) * down &&
                boxes.shape(1) * PICOSR_CHANGE_TILE >= a.shape(1) * across && boxes.shape(2) == 4,
            "changes: the tiles do not cover the plane");
    const picosr_plane_pair planes{{a.data(), b.data()},
                                   {ptrdiff_t(a.stride(0)), ptrdiff_t(b.stride(0))},
                                   int(a.shape(1)),
                                   int(a.shape(0)),
                                   int(a.shape(2)),
                                   across,
                                   down};
    without_gil(picosr_find_changes, &planes, reinterpret_cast<picosr_box *>(boxes.data()),
                int(boxes.shape(1)));
}

using namespace history;
using Words = Array<int16_t, 2>; // A plane with its margins.
using Vectors = Array<int16_t, 3>;

const Kernels &kernels() { return *PICOSR_CHOOSE(picosr_history, level())(); }

Plane plane_of(const Words &words) {
    const int height = int(words.shape(0)) - 2 * MARGIN, width = int(words.shape(1)) - 2 * MARGIN;
    require(width > 0 && height > 0 && width % 16 == 0 && height % 16 == 0,
            "history: a plane has margins, and sides that are multiples of 16");
    return {words.data() + MARGIN * words.shape(1) + MARGIN, ptrdiff_t(words.shape(1)), width, height};
}

Plane plane_like(const Words &words, const Words &other) {
    require(has_shape(words, other.shape(0), other.shape(1)), "history: the planes differ in size");
    return plane_of(words);
}

Flow flow_of(const Vectors &vectors) {
    require(vectors.size() && vectors.shape(2) == 2, "history: a flow is rows of vectors");
    return {reinterpret_cast<Motion *>(vectors.data()), int(vectors.shape(1)), int(vectors.shape(0))};
}

// Moves samples into the planes, or with `Gives` out of them.
template <bool Gives, class Samples2D>
void convert(std::vector<Samples2D> frame, int bits, std::vector<Words> words) {
    require((frame.size() == 1 || frame.size() == 3) && words.size() == frame.size() && 8 <= bits &&
                bits <= 16,
            "history: takes one plane or three, of 8 to 16 bits");
    Samples samples[3];
    Plane planes[3];
    for (size_t i = 0; i < frame.size(); i++) {
        const Samples2D &one = frame[i];
        planes[i] = plane_like(words[i], words[0]);
        samples[i] = {const_cast<void *>(one.data()), ptrdiff_t(one.stride(0)), int(one.shape(1)),
                      int(one.shape(0)), bits};
        require(one.size() && has_shape(one, frame[0].shape(0), frame[0].shape(1)) &&
                    (one.shape(1) == 1 || one.stride(1) == 1) && one.itemsize() == 1u + (bits > 8) &&
                    samples[i].width <= planes[i].width && samples[i].height <= planes[i].height,
                "history: the samples do not suit the planes");
    }
    if constexpr (Gives)
        without_gil(kernels().give, planes, samples, int(frame.size()));
    else
        without_gil(kernels().take, samples, planes, int(frame.size()));
}

void halve(Words from, Words to) {
    const Plane large = plane_of(from), small = plane_of(to);
    require(large.width <= 2 * small.width && large.height <= 2 * small.height,
            "history: the half is too small");
    without_gil(kernels().halve, large, small);
}

void match(Words now, Words before, Vectors coarser, Vectors past, int zoom, Vectors found) {
    const Plane plane = plane_of(now);
    require(has_shape(found, plane.height / BLOCK + 1, plane.width / BLOCK + 1) && 0 < zoom && zoom <= 1024,
            "history: each corner of a block has a vector");
    without_gil(kernels().match, plane, plane_like(before, now), flow_of(coarser), flow_of(past), zoom,
                flow_of(found));
}

void warp(Words before, Vectors flow, int across, int down, bool is_sharp, Words moved) {
    require(0 < across && across <= 4 && 0 < down && down <= 4, "history: a step is from 1 to 4");
    without_gil(kernels().warp, plane_of(before), flow_of(flow), across, down, is_sharp,
                plane_like(moved, before));
}

void check_cells(const Array<float, 3> &bands, const Array<float, 2> &means, Plane plane) {
    const int down = plane.height / CELL, across = plane.width / CELL;
    require(has_shape(bands, BANDS, down, across) && has_shape(means, down, across),
            "history: the cells do not suit the plane");
}

void split(Words now, Words base, Array<float, 3> energies, Array<float, 2> means) {
    check_cells(energies, means, plane_of(now));
    without_gil(kernels().split, plane_of(now), plane_like(base, now), energies.data(), means.data());
}

void mix(Words now, Words base, Array<float, 3> gains, Array<float, 2> means, Words out) {
    check_cells(gains, means, plane_of(now));
    without_gil(kernels().mix, plane_of(now), plane_like(base, now), gains.data(), means.data(),
                plane_like(out, now));
}

} // namespace

void bind_frames(nb::module_ &m) {
    m.attr("CHANGE_TILE") = int(PICOSR_CHANGE_TILE);
    m.def("find_changes", find_changes, exact, exact, any, any, exact);
    m.attr("HISTORY_MARGIN") = MARGIN, m.attr("HISTORY_BLOCK") = BLOCK;
    m.attr("HISTORY_CELL") = CELL, m.attr("HISTORY_PHASES") = PHASES, m.attr("HISTORY_BANDS") = BANDS;
    m.def("take_planes", convert<false, nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>>, exact, any,
          exact);
    m.def("give_planes", convert<true, nb::ndarray<nb::ndim<2>, nb::device::cpu>>, exact, any, exact);
    m.def("halve_plane", halve, exact, exact);
    m.def("match_motion", match, exact, exact, exact, exact, any, exact);
    m.def("warp_plane", warp, exact, exact, any, any, any, exact);
    m.def("split_bands", split, exact, exact, exact, exact);
    m.def("mix_bands", mix, exact, exact, exact, exact, exact);
}

} // namespace picosr
