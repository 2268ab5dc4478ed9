#include "ggml-cpu.h"
#include "ggml-impl.h"

enum ggml_status ggml_graph_compute_with_ctx(struct ggml_context * ctx, struct ggml_cgraph * graph, int n_threads) {
    (void) ctx;
    const struct ggml_tensor * out = graph->last;
    const float * a = out->src[0]->data;
    const float * b = out->src[1]->data;
#pragma omp parallel for num_threads(n_threads)
    for (int64_t i = 0; i < out->ne[0]; i++) {
        ((float *) out->data)[i] = a[i] * b[i];
    }
    return GGML_STATUS_SUCCESS;
}

// As ggml's kernels do, this uses whatever the compiler's flags allow.
void ggml_vec_kernel(void) {
#if defined(__AMX_TILE__)
    __asm__ volatile("tilerelease");
#endif
#if defined(__AVXVNNI__)
    __asm__ volatile("%{vex%} vpdpbusd %%ymm0, %%ymm0, %%ymm0" : : : "xmm0");
#endif
#if defined(__AVX512VNNI__)
    __asm__ volatile("vpdpbusd %zmm0, %zmm0, %zmm0");
#endif
#if defined(__AVX512BF16__)
    __asm__ volatile("vdpbf16ps %zmm0, %zmm0, %zmm0");
#endif
#if defined(__ARM_FEATURE_MATMUL_INT8)
    __asm__ volatile("smmla v0.4s, v0.16b, v0.16b");
#endif
#if defined(__ARM_FEATURE_SVE)
    __asm__ volatile("ptrue p0.b");
#endif
#if defined(__AVX512F__)
    __asm__ volatile("vaddps %zmm0, %zmm0, %zmm0");
#elif defined(__AVX__)
    __asm__ volatile("vaddps %ymm0, %ymm0, %ymm0");
#elif defined(__ARM_FEATURE_DOTPROD)
    __asm__ volatile("sdot v0.4s, v0.16b, v0.16b");
#endif
}
