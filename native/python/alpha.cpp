// The engine's rules of transparency, for the pictures that Python cannot hand to the engine whole.
#include <vector>

#include "engine/packed.h"
#include "python/bind.h"
#include "simd/inline.h"

namespace picosr {
namespace {

// The rules become the members of this class, once for each type of alpha.
template <class picosr_opacity> struct Rules {
#include "alpha/rules.h"

    // `colour` is the bytes of each pixel, of whatever type.
    static void fill(Array<uint8_t, 3> colour, Array<const picosr_opacity, 2> alpha, int border) {
        const int height = int(alpha.shape(0)), width = int(alpha.shape(1)), bytes = int(colour.shape(2));
        require(has_shape(colour, height, width) && alpha.size() && border >= 0,
                "the colour and its alpha differ in size");
        hidden_fill fill{colour.data(),
                         alpha.data(),
                         ptrdiff_t(width) * bytes,
                         width,
                         bytes,
                         1,
                         bytes,
                         height,
                         width,
                         0,
                         height,
                         fill_rounds(border),
                         0,
                         nullptr,
                         {}};
        nb::gil_scoped_release released;
        std::vector<uint8_t> memory(fill_size(width, fill.rounds) + PICOSR_BLOCK);
        fill.memory = picosr_aligned(memory.data());
        while (fill.next < height + fill.rounds)
            advance_fill(&fill);
    }

    // `out` is the rows of `alpha` from `start` on, enlarged by zoom / cell. A cell begins at `start`.
    static void level(Array<const picosr_opacity, 2> alpha, int start, int zoom, int cell,
                      Array<picosr_opacity, 2> out) {
        const int height = int(alpha.shape(0)), width = int(alpha.shape(1));
        require(alpha.size() && cell > 0 && zoom > 0 && out.shape(1) * cell == alpha.shape(1) * zoom,
                "the result is not that scale of the alpha");
        nb::gil_scoped_release released;
        for (int y = 0; y < int(out.shape(0)); y++) {
            const picosr_opacity *rows[3];
            for (int i = 0; i < 3; i++)
                rows[i] = &alpha(picosr_clamp(start + y * cell / zoom + i - 1, 0, height - 1), 0);
            keep_level(rows, width, cell, zoom, &out(y, 0));
        }
    }

    static void bind(nb::module_ &m) {
        m.def("fill_hidden", fill, exact, exact, any);
        m.def("keep_level", level, exact, any, any, any, exact);
    }
};

} // namespace

void bind_alpha(nb::module_ &m) {
    Rules<uint8_t>::bind(m), Rules<uint16_t>::bind(m), Rules<float>::bind(m);
    m.attr("FAINT") = int(PICOSR_FAINT);
    m.def("fill_margin",
          [](int border) { return Rules<uint8_t>::fill_rounds(border) + Rules<uint8_t>::FILL_AHEAD; });
}

} // namespace picosr
