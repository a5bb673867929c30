#include <memory>
#include <vector>

#include "python/bind.h"

namespace picosr {
namespace {

template <class T> using Strided = nb::ndarray<T, nb::ndim<3>, nb::device::cpu>;

void check(picosr_status status) { require(status == PICOSR_OK, picosr_message(status)); }

template <class T> picosr_picture picture_of(const Strided<T> &array, int format) {
    require(array.shape(0) <= 4u * PICOSR_MAX_SIDE && array.shape(1) <= 4u * PICOSR_MAX_SIDE &&
                array.shape(2) == size_t(format % 4),
            picosr_message(PICOSR_WRONG_PICTURE));
    return {const_cast<uint8_t *>(array.data()),
            int(array.shape(1)),
            int(array.shape(0)),
            picosr_format(format),
            ptrdiff_t(array.stride(0)),
            ptrdiff_t(array.stride(1)),
            ptrdiff_t(array.stride(2))};
}

class Engine {
  public:
    explicit Engine(nb::bytes bytes) : packed(std::move(bytes)) {
        check(picosr_open(&plain, packed.data(), packed.size()));
    }

    int border() const { return picosr_border(&plain); }

    // Gives the bytes of buffer for a run. With `fast`, the run has prepared tables, and their bytes count
    // too.
    size_t buffer_size(int width, int format, bool fast) {
        return picosr_buffer_size(fast ? &prepared() : &plain, width, picosr_format(format)) +
               fast * picosr_prepared_size(&plain);
    }

    void run(Strided<const uint8_t> image, int format, int start, int stop, Strided<uint8_t> out) {
        const picosr_picture from = picture_of(image, format), to = picture_of(out, int(out.shape(2)));
        picosr_model model = prepared();
        model.level = level();
        nb::gil_scoped_release released;
        // Each thread keeps one buffer, which only grows, so that a repeated call allocates nothing.
        thread_local std::vector<uint8_t> buffer;
        const auto attempt = [&] {
            return picosr_run(&model, &from, start, stop, &to, buffer.data(), buffer.size());
        };
        picosr_status status = attempt();
        if (status == PICOSR_SHORT_BUFFER) {
            buffer.resize(picosr_buffer_size(&model, from.width, from.format));
            status = attempt();
        }
        check(status);
    }

  private:
    // The caller holds the GIL, so only one thread prepares.
    const picosr_model &prepared() {
        if (!tables) {
            const size_t size = picosr_prepared_size(&plain);
            tables.reset(new uint8_t[size]);
            picosr_prepare(&(with_tables = plain), tables.get(), size);
        }
        return with_tables;
    }

    nb::bytes packed;
    picosr_model plain, with_tables;
    std::unique_ptr<uint8_t[]> tables;
};

} // namespace

void bind_engine(nb::module_ &m) {
    nb::class_<Engine>(m, "Engine")
        .def(nb::init<nb::bytes>())
        .def_prop_ro("border", &Engine::border)
        .def("buffer_size", &Engine::buffer_size)
        .def("run", &Engine::run, exact, any, any, any, exact);
}

} // namespace picosr
