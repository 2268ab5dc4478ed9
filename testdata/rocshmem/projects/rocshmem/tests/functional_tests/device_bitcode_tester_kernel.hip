#include <hip/hip_runtime.h>

extern "C" __device__ void rocshmem_int_p(int * destination, int value, int pe);

extern "C" __global__ void test_put(int * values, int pe) {
    rocshmem_int_p(values, 42, pe);
}
