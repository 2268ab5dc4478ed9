#include <rocshmem/rocshmem.hpp>

namespace rocshmem {
// Stands for an assertion, which holds __FILE__ too but takes longer to compile.
__device__ const char * failed_in;

__device__ void rocshmem_int_p(int * destination, int value, int pe) {
    if (pe < 0) {
        failed_in = __FILE__;
        return;
    }
    atomicExch(destination + pe, value);
}
}  // namespace rocshmem
