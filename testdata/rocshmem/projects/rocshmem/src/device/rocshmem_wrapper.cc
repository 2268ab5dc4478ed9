#include <rocshmem/rocshmem.hpp>

extern "C" __device__ void rocshmem_int_p(int * destination, int value, int pe) {
    rocshmem::rocshmem_int_p(destination, value, pe);
}
