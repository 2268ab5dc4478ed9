#include "ggml-alloc.h"
#include "ggml-cpp.h"
#include "llama.h"

#include <functional>
#include <mutex>

using llm_graph_cb = std::function<void(ggml_tensor * tensor, const char * name)>;

// Not inlined, so that the call through std::function stays, with its path that throws.
__attribute__((noinline)) ggml_tensor * llm_build_square(ggml_context * ctx, ggml_tensor * in, const llm_graph_cb & cb) {
    ggml_tensor * out = ggml_mul(ctx, in, in);
    cb(out, "square");
    return out;
}

static void load_backends() {
    static std::once_flag once;
    std::call_once(once, ggml_backend_load_all);
}

const char * llama_version(void) { return LLAMA_VERSION; }

size_t llama_backend_count(void) {
    load_backends();
    return ggml_backend_reg_count();
}

float llama_square(float x) {
    load_backends();
    ggml_backend_ptr cpu(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
    ggml_context_ptr ctx(ggml_init({ 1 << 20, nullptr, true }));
    ggml_tensor *    in    = ggml_new_tensor_1d(ctx.get(), GGML_TYPE_F32, 1);
    ggml_tensor *    out   = llm_build_square(ctx.get(), in, ggml_set_name);
    ggml_cgraph *    graph = ggml_new_graph(ctx.get());
    ggml_build_forward_expand(graph, out);

    ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(ctx.get(), cpu.get()));
    ggml_backend_tensor_set(in, &x, 0, sizeof x);
    ggml_backend_graph_compute(cpu.get(), graph);
    ggml_backend_tensor_get(out, &x, 0, sizeof x);
    return x;
}
