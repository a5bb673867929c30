// The kernels that relate a frame of video to the one before it.
#include "kernels/changes/changes.h"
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

} // namespace

void bind_frames(nb::module_ &m) {
    m.attr("CHANGE_TILE") = int(PICOSR_CHANGE_TILE);
    m.def("find_changes", find_changes, exact, exact, any, any, exact);
}

} // namespace picosr
