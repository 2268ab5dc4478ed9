#include <pybind11/pybind11.h>

#include <stdexcept>

#include "square.h"

PYBIND11_MODULE(by_cpp, module) {
    module.def("square", [](float number) {
        if (number < 0) {
            throw std::invalid_argument("negative");
        }
        return compute_square(number);
    });
}
