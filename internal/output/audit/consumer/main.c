// Links ggml and each engine, and has ggml compute on the CPU. kiln writes engines.h for the output at hand.
#include "engines.h"
#include "ggml-backend.h"
#include "ggml-cpu.h"

int main(void) {
#ifdef PLUGINS
    ggml_backend_load_all();
    return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) == NULL;
#else
    struct ggml_init_params params = { 16 << 20, NULL, false };
    struct ggml_context * context = ggml_init(params);
    struct ggml_tensor * x = ggml_new_tensor_1d(context, GGML_TYPE_F32, 1);
    struct ggml_tensor * square = ggml_mul(context, x, x);
    struct ggml_cgraph * graph = ggml_new_graph(context);
    *(float *) x->data = 3;
    ggml_build_forward_expand(graph, square);
    ggml_graph_compute_with_ctx(context, graph, 1);
    return *(float *) square->data != 9 || ggml_backend_reg_count() == 0;
#endif
}
