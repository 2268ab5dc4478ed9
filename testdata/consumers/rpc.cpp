// `rpc serve ADDRESS` offers the CPU through ggml's RPC backend. `rpc square ADDRESS` has that server square 3.
#include <ggml-backend.h>
#include <ggml-rpc.h>

#include <cstdio>
#include <string>

int main(int, char ** argv) {
    if (std::string(argv[1]) == "serve") {
        ggml_backend_dev_t cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
        ggml_backend_rpc_start_server(argv[2], nullptr, 1, 1, &cpu);
        return 1;
    }
    ggml_backend_t server = ggml_backend_rpc_init(argv[2], 0);
    ggml_context * ctx    = ggml_init({ 1 << 20, nullptr, true });
    ggml_tensor *  x      = ggml_new_tensor_1d(ctx, GGML_TYPE_F32, 1);
    ggml_tensor *  square = ggml_mul(ctx, x, x);
    ggml_cgraph *  graph  = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, square);
    ggml_backend_alloc_ctx_tensors(ctx, server);
    float value = 3;
    ggml_backend_tensor_set(x, &value, 0, sizeof(value));
    ggml_backend_graph_compute(server, graph);
    ggml_backend_tensor_get(square, &value, 0, sizeof(value));
    std::printf("%g\n", value);
}
