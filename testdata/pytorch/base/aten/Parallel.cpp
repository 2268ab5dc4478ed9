#include <sstream>
#include <sys/syscall.h>
#include <torch/torch.h>

#include "onnx.pb.h"
#include "sleef.h"

#ifdef USE_BLAS
extern "C" float cblas_sdot(int, const float *, int, const float *, int);
extern "C" int openblas_get_parallel();
#endif

std::string at::describe() {
    int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
    threads++;

    std::ostringstream text;
    text << threads << " threads, generated " << FROM_PROTOC + FROM_SLEEF;
#ifdef USE_BLAS
    const float values[] = { 3, 4 };
    text << ", dot " << cblas_sdot(2, values, 1, values, 1) << (openblas_get_parallel() == 2 ? " on OpenMP" : " on pthreads");
#endif
    text << ", " << runtime() << ", on:" SWITCHES;
    return text.str();
}
