// Prints the squares of three numbers, computed by ggml.
#include <stdio.h>
#include <string.h>

#include <ggml-cpu.h>

int main(void) {
    const float values[] = { 1, 2, 3 };

    struct ggml_init_params params = { .mem_size = 16 << 20 };
    struct ggml_context * context = ggml_init(params);
    struct ggml_tensor * x = ggml_new_tensor_1d(context, GGML_TYPE_F32, 3);
    memcpy(x->data, values, sizeof values);

    struct ggml_tensor * product = ggml_mul(context, x, x);
    struct ggml_cgraph * graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, product);
    if (ggml_graph_compute_with_ctx(context, graph, 1) != GGML_STATUS_SUCCESS) {
        fputs("ggml could not compute the graph\n", stderr);
        ggml_free(context);
        return 1;
    }

    const float * squares = product->data;
    printf("%g %g %g\n", squares[0], squares[1], squares[2]);
    ggml_free(context);
    return 0;
}
