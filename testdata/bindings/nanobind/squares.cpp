#include <ggml-backend.h>
#include <nanobind/nanobind.h>

NB_MODULE(squares, module) {
    module.def("backends", [] { return ggml_backend_reg_count(); });
}
