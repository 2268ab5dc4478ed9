#include <ggml-cpu.h>

static float compute_square(float number) {
    struct ggml_init_params params = { 1 << 20, NULL, false };
    struct ggml_context *   ctx    = ggml_init(params);
    struct ggml_tensor *    x      = ggml_new_tensor_1d(ctx, GGML_TYPE_F32, 1);
    *(float *) x->data             = number;

    struct ggml_tensor * product = ggml_mul(ctx, x, x);
    struct ggml_cgraph * graph   = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, product);
    ggml_graph_compute_with_ctx(ctx, graph, 2);

    const float result = *(float *) product->data;
    ggml_free(ctx);
    return result;
}
