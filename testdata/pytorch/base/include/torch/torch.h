#pragma once
#include <exception>
#include <string>

namespace at {
// Says what a parallel region, the BLAS and the generated code give, and which switches are on.
std::string describe();

// Says what those parts of the C++ runtime give that GCC 7's lacks.
std::string runtime();

// Returns an exception that another thread threw.
std::exception_ptr failure();
}
