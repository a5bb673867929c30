#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "adapt/denoise.h"
#include "engine/driver.h"
#include "inspect/inspect.h"
#include "python/bind.h"

namespace picosr {
namespace {

template <class T> using Strided = nb::ndarray<T, nb::ndim<3>, nb::device::cpu>;

void check(picosr_status status) { require(status == PICOSR_OK, picosr_message(status)); }

template <class T>
picosr_picture picture_of(const Strided<T> &array, int format, bool has_its_channels = true) {
    require(array.shape(0) <= 4u * PICOSR_MAX_SIDE && array.shape(1) <= 4u * PICOSR_MAX_SIDE &&
                (!has_its_channels || array.shape(2) == size_t(picosr_channels(picosr_format(format)))),
            picosr_message(PICOSR_WRONG_PICTURE));
    return {const_cast<uint8_t *>(array.data()),
            int(array.shape(1)),
            int(array.shape(0)),
            picosr_format(format),
            ptrdiff_t(array.stride(0)),
            ptrdiff_t(array.stride(1)),
            ptrdiff_t(array.stride(2))};
}

// Each thread keeps one buffer, which only grows, so that a repeated call allocates nothing.
std::vector<uint8_t> &buffer_of(size_t size) {
    thread_local std::vector<uint8_t> buffer;
    buffer.resize(std::max(buffer.size(), size));
    return buffer;
}

using Traits = std::array<uint8_t, sizeof(picosr_traits)>;

picosr_traits from_array(Traits array) {
    picosr_traits traits;
    std::copy(array.begin(), array.end(), traits.of);
    return traits;
}

Traits to_array(picosr_traits traits) {
    Traits array;
    std::copy_n(traits.of, array.size(), array.begin());
    return array;
}

// Writes the luma and the measures of each tile that an estimate reads, and returns their number.
int read_tiles(Strided<const uint8_t> image, Array<uint8_t, 3> lumas, Array<int32_t, 2> measures) {
    constexpr int most = PICOSR_MOST_TILES * PICOSR_MOST_TILES, area = PICOSR_TILE * PICOSR_TILE;
    const picosr_picture picture = picture_of(image, int(image.shape(2)));
    require(picosr_can_sample(&picture) && !picosr_has_alpha(picture.format), "the picture is grey or RGB");
    require(has_shape(lumas, most, PICOSR_TILE, PICOSR_TILE) && has_shape(measures, most, PICOSR_MEASURES),
            "there is room for every tile");
    const picosr_tiles tiles = picosr_find_tiles(&picture, int(image.shape(2)), 0);
    const picosr_margins margins = picosr_find_margins(&picture, &tiles);
    uint8_t *memory = picosr_aligned(buffer_of(PICOSR_BLOCK + PICOSR_TILE_MEMORY).data());
    for (int tile = 0, count = 0; tile < tiles.count; tile++)
        if (picosr_read_tile(&picture, &tiles, &margins, tile, level(), memory,
                             measures.data() + count * PICOSR_MEASURES))
            std::copy_n(memory, area, lumas.data() + count++ * area);
    return margins.tiles;
}

// Writes the tiles of a sample whose last channel is alpha. Returns whether any part of it is visible.
bool visible_tiles(Strided<const uint8_t> sample, Array<uint8_t, 3> out) {
    const picosr_picture picture = picture_of(sample, PICOSR_GREY_ALPHA, false);
    require(sample.size() && sample.shape(2) > 1, "a sample has colour and alpha");
    const picosr_tiles tiles = picosr_find_tiles(&picture, int(sample.shape(2)), 1);
    require(!tiles.count || has_shape(out, tiles.count / tiles.across * PICOSR_TILE,
                                      tiles.across * PICOSR_TILE, tiles.colours),
            "a sample is whole tiles");
    picosr_update_sample(&picture, &tiles, out.data(), nullptr);
    return tiles.count;
}

class Engine {
  public:
    explicit Engine(nb::bytes bytes) : packed(std::move(bytes)) {
        check(picosr_open(&plain, packed.data(), packed.size()));
        adapt_size = picosr_adapt_size(&plain);
    }

    int result_side(int side) const { return picosr_result_side(&plain, side); }
    int border() const { return picosr_border(&plain); }

    // The border of the one route that takes a format. A stage may see further sideways than up and down.
    int reach(int format) const {
        std::vector<uint8_t> buffer(picosr_buffer_size(&plain, 2, picosr_format(format)));
        picosr_stream *s;
        check(picosr_driver_start(&s, &plain, 2, 2, picosr_format(format), buffer.data(), buffer.size()));
        int steps = s->lag;
        for (int n = 0; n < s->route.nodes; n++)
            steps += std::max(0, s->stages[n].margin - s->stages[n].border);
        return (steps + 1) * s->route.cell - 1;
    }

    // Gives the bytes of buffer for a run. With `fast`, the run has prepared tables, and their bytes count
    // too. With `vectors`, the size is that for any vector kernels, and else for the portable ones.
    size_t buffer_size(int width, int format, bool fast, bool vectors) {
        picosr_model model = fast ? prepared() : plain;
        model.level = vectors;
        return picosr_buffer_size(&model, width, picosr_format(format)) + fast * picosr_prepared_size(&plain);
    }

    void run(Strided<const uint8_t> image, int format, int start, int stop, Strided<uint8_t> out) {
        run_while(image, format, start, stop, out, nullptr, nullptr);
    }

    // `band` holds the row at work, which this moves on, and the row to stop at, which another thread may
    // lower. `out` is for the band as it was at first.
    void run_shared(Strided<const uint8_t> image, Array<int32_t, 1> band, Strided<uint8_t> out) {
        require(band.size() == 2, "a band is two rows");
        const auto wanted = [](void *context, int row) -> int {
            volatile int32_t *rows = static_cast<int32_t *>(context);
            rows[0] = row;
            return row < rows[1];
        };
        const int start = band.data()[0];
        const picosr_route route = picosr_route_at(&plain, 0);
        const int stop = (picosr_result_side(&plain, start) + int(out.shape(0))) * route.cell / route.zoom;
        run_while(image, int(image.shape(2)), start, stop, out, wanted, band.data());
    }

    Traits estimate(Strided<const uint8_t> image, int source, int jpeg_quality) {
        const picosr_picture picture = picture_of(image, int(image.shape(2)));
        picosr_model model = plain;
        model.level = level();
        nb::gil_scoped_release released;
        picosr_traits found;
        auto &buffer = buffer_of(adapt_size);
        check(picosr_estimate(&model, &picture, picosr_source(source), jpeg_quality, &found, buffer.data(),
                              buffer.size()));
        return to_array(found);
    }

    Traits with_amounts(Traits traits, int denoise, int deblur, int deblock) const {
        const picosr_amounts amounts = {denoise, deblur, deblock};
        picosr_traits changed = from_array(traits);
        picosr_set_amounts(&plain, &amounts, &changed);
        return to_array(changed);
    }

    std::string summarise(Traits traits) const {
        const picosr_traits given = from_array(traits);
        picosr_summary summary;
        check(picosr_summarise(&plain, &given, &summary));
        return summary.text;
    }

    // `image` is a picture of that width and height, or its sample.
    const char *choose(Strided<const uint8_t> image, int width, int height, int hints,
                       picosr_choices *moving) {
        const picosr_picture picture = picture_of(image, int(image.shape(2)));
        picosr_model model = plain;
        model.level = level();
        nb::gil_scoped_release released;
        const char *name;
        auto &buffer = buffer_of(adapt_size);
        check(picosr_choose_by_sample(&model, &picture, width, height, hints, moving, &name, buffer.data(),
                                      buffer.size()));
        return name;
    }

    Engine adapt(Traits traits, int strength) {
        picosr_model model = plain;
        model.level = level();
        const picosr_traits given = from_array(traits);
        auto &buffer = buffer_of(adapt_size);
        check(picosr_adapt(&model, &given, strength, &model, buffer.data(), buffer.size()));
        Engine adapted(nb::bytes(model.packed, picosr_value(picosr_header_of(&model)->size)));
        adapted.unadapted = packed, adapted.plain.unadapted = plain.packed;
        return adapted;
    }

    nb::bytes packed;
    size_t adapt_size;

  private:
    void run_while(const Strided<const uint8_t> &image, int format, int start, int stop,
                   const Strided<uint8_t> &out, picosr_wanted *wanted, void *context) {
        const picosr_picture from = picture_of(image, format), to = picture_of(out, int(out.shape(2)));
        picosr_model model = prepared();
        model.level = level();
        nb::gil_scoped_release released;
        const auto attempt = [&](size_t size) {
            auto &buffer = buffer_of(size);
            return picosr_run_while(&model, &from, start, stop, &to, buffer.data(), buffer.size(), wanted,
                                    context);
        };
        const picosr_status status = attempt(0);
        check(status == PICOSR_SHORT_BUFFER ? attempt(picosr_buffer_size(&model, from.width, from.format))
                                            : status);
    }

    // The caller holds the GIL, so only one thread prepares.
    const picosr_model &prepared() {
        if (!tables) {
            const size_t size = picosr_prepared_size(&plain);
            tables.reset(new uint8_t[size]);
            picosr_prepare(&(with_tables = plain), tables.get(), size);
        }
        return with_tables;
    }

    nb::bytes unadapted; // Keeps alive the bytes that an adapted model runs alpha through.
    picosr_model plain, with_tables;
    std::unique_ptr<uint8_t[]> tables;
};

} // namespace

void bind_engine(nb::module_ &m) {
    m.def("sample_place", picosr_sample_place);
    m.def("halve_noise", [](Traits traits) { return to_array(picosr_halve_noise(from_array(traits))); });
    m.def("after_denoising",
          [](Traits traits) { return to_array(picosr_after_denoising(from_array(traits))); });
    m.def("noisiness", [](Traits traits) { return picosr_noisiness(from_array(traits)); });
    m.def("clipped_sigma", [](Traits traits) { return picosr_clipped_sigma(from_array(traits)); });
    m.def("denoising_for", [](Traits traits, int smaller) {
        const picosr_denoising set = picosr_denoising_for(from_array(traits), smaller);
        return std::tuple(set.gain, set.loss, to_array(set.conditions));
    });
    m.attr("MEASURES") = int(PICOSR_MEASURES);
    m.def("read_tiles", read_tiles, exact, exact, exact);
    m.def("visible_tiles", visible_tiles, exact, exact);
    m.def("jpeg_quality", [](nb::bytes file) { return picosr_read_jpeg(file.data(), file.size()).quality; });
    m.attr("NAMES_A_FAULT") = int(PICOSR_NAMES_A_FAULT);
    m.attr("MEASURES_NOTHING") = int(PICOSR_MEASURES_NOTHING);
    m.attr("VIDEO_OR_DEEP") = int(PICOSR_VIDEO_OR_DEEP);
    nb::class_<picosr_choices>(m, "Choices").def("__init__", [](picosr_choices *choices) { *choices = {}; });
    nb::class_<picosr_scene>(m, "Scene")
        .def("__init__", [](picosr_scene *scene) { *scene = {}; })
        .def_prop_ro("traits", [](const picosr_scene &scene) { return to_array(scene.traits); })
        .def("follow",
             [](picosr_scene &scene, Strided<const uint8_t> frame) {
                 const picosr_picture picture = picture_of(frame, int(frame.shape(2)), frame.size());
                 return picosr_follow(&scene, &picture) != 0;
             })
        .def("learn", [](picosr_scene &scene, Traits estimate) {
            const picosr_traits traits = from_array(estimate);
            picosr_learn(&scene, &traits);
        });
    nb::class_<Engine>(m, "Engine")
        .def(nb::init<nb::bytes>())
        .def_ro("packed", &Engine::packed)
        .def_ro("adapt_size", &Engine::adapt_size)
        .def_prop_ro("border", &Engine::border)
        .def("reach", &Engine::reach)
        .def("result_side", &Engine::result_side)
        .def("buffer_size", &Engine::buffer_size)
        .def("estimate", &Engine::estimate, exact, any, any)
        .def("with_amounts", &Engine::with_amounts)
        .def("summarise", &Engine::summarise)
        .def("choose", &Engine::choose, exact, any, any, any, nb::arg().none())
        .def("adapt", &Engine::adapt)
        .def("run_shared", &Engine::run_shared, exact, exact, exact)
        .def("run", &Engine::run, exact, any, any, any, exact);
}

} // namespace picosr
