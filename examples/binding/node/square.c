#include <ggml-cpu.h>
#include <node_api.h>

static float compute_square(float number) {
    struct ggml_context * ctx = ggml_init((struct ggml_init_params){ 1 << 20, NULL, false });
    struct ggml_tensor *  x   = ggml_new_tensor_1d(ctx, GGML_TYPE_F32, 1);
    *(float *) x->data        = number;

    struct ggml_tensor * product = ggml_mul(ctx, x, x);
    struct ggml_cgraph * graph   = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, product);
    ggml_graph_compute_with_ctx(ctx, graph, 2);

    const float result = *(float *) product->data;
    ggml_free(ctx);
    return result;
}

static napi_value square(napi_env env, napi_callback_info info) {
    size_t     count = 1;
    napi_value argument, result;
    double     number;
    napi_get_cb_info(env, info, &count, &argument, NULL, NULL);
    if (napi_get_value_double(env, argument, &number) != napi_ok) {
        napi_throw_type_error(env, NULL, "square takes a number");
        return NULL;
    }
    napi_create_double(env, compute_square((float) number), &result);
    return result;
}

NAPI_MODULE_INIT() {
    napi_value function;
    napi_create_function(env, "square", NAPI_AUTO_LENGTH, square, NULL, &function);
    napi_set_named_property(env, exports, "square", function);
    return exports;
}
