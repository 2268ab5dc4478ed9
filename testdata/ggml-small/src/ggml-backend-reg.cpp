#include "ggml-backend.h"

#ifdef GGML_USE_CUDA
int ggml_cuda_start();
#endif
#ifdef GGML_USE_METAL
extern "C" int ggml_metal_start();
#endif

size_t ggml_backend_reg_count() {
#ifdef GGML_USE_CUDA
    ggml_cuda_start();
    return 2;
#elif defined(GGML_USE_METAL)
    return 1 + ggml_metal_start();
#else
    return 1;
#endif
}
