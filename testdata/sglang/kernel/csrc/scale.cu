#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <condition_variable>

#include "module.h"

__global__ void scale_kernel(float * values) { values[threadIdx.x] *= 2; }

void scale(float * values) { scale_kernel<<<1, 32>>>(values); }

void wait_for_peer(std::condition_variable & changed, std::unique_lock<std::mutex> & lock) { changed.wait(lock); }

REGISTER_EXTENSION(common_ops)
