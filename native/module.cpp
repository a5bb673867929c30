#include <nanobind/stl/string.h>

#include "bind.h"

namespace picosr {
void bind_adder(nb::module_ &m);
void bind_adder_float(nb::module_ &m);
void bind_lut(nb::module_ &m);
void bind_lut_train(nb::module_ &m);
void bind_mosaic(nb::module_ &m);
void bind_net(nb::module_ &m);
void bind_net_train(nb::module_ &m);
void bind_resample(nb::module_ &m);
} // namespace picosr

NB_MODULE(_native, m) {
    using namespace picosr;

    nb::register_exception_translator([](const std::exception_ptr &thrown, void *) {
        try {
            std::rethrow_exception(thrown);
        } catch (const std::invalid_argument &error) {
            PyErr_SetString(nb::module_::import_("picosr.errors").attr("UsageError").ptr(), error.what());
        }
    });

    m.def("isa", [] { return kernels().isa; });
    m.def("select_isa", &picosr::select);
    m.def("supported_isas", [] {
        nb::list names;
        for (const Kernels &k : supported())
            names.append(k.isa);
        return names;
    });

    bind_adder(m);
    bind_adder_float(m);
    bind_lut(m);
    bind_lut_train(m);
    bind_mosaic(m);
    bind_net(m);
    bind_net_train(m);
    bind_resample(m);
}
