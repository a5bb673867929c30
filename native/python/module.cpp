#include <atomic>
#include <cstdlib>
#include <string>

#include "python/bind.h"

namespace picosr {
void bind_adder(nb::module_ &m);
void bind_adder_block(nb::module_ &m);
void bind_adder_float(nb::module_ &m);
void bind_alpha(nb::module_ &m);
void bind_detail(nb::module_ &m);
void bind_engine(nb::module_ &m);
void bind_frames(nb::module_ &m);
void bind_lut_train(nb::module_ &m);
void bind_mosaic(nb::module_ &m);
void bind_net_train(nb::module_ &m);
void bind_resample(nb::module_ &m);

static std::atomic<int> chosen_level{-1};

static void select_isa(const char *name) {
    picosr_model probe;
    if (picosr_select(&probe, name) != PICOSR_OK) {
        std::string names = picosr_level_name(0);
        for (int level = 1; level <= picosr_best_level(); level++)
            names = names + ", " + picosr_level_name(level);
        throw std::invalid_argument("instruction set '" + std::string(name) +
                                    "' does not run here; set PICOSR_ISA to one of " + names +
                                    ", or unset it");
    }
    chosen_level = probe.level;
}

int level() {
    if (chosen_level < 0)
        select_isa(std::getenv("PICOSR_ISA"));
    return chosen_level;
}

} // namespace picosr

NB_MODULE(_native, m) {
    using namespace picosr;

    // Cached models live until the process ends, which is no leak.
    nb::set_leak_warnings(false);
    nb::register_exception_translator([](const std::exception_ptr &thrown, void *) {
        try {
            std::rethrow_exception(thrown);
        } catch (const std::invalid_argument &error) {
            PyErr_SetString(nb::module_::import_("picosr.errors").attr("UsageError").ptr(), error.what());
        }
    });

    m.def("isa", [] { return picosr_level_name(level()); });
    m.def("select_isa", &select_isa);
    m.def("supported_isas", [] {
        nb::typed<nb::list, nb::str> names;
        for (int level = 0; level <= picosr_best_level(); level++)
            names.append(picosr_level_name(level));
        return names;
    });

    bind_adder(m);
    bind_adder_block(m);
    bind_adder_float(m);
    bind_alpha(m);
    bind_detail(m);
    bind_engine(m);
    bind_frames(m);
    bind_lut_train(m);
    bind_mosaic(m);
    bind_net_train(m);
    bind_resample(m);
}
