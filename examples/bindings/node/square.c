// A Node-API addon that exports square(values: Float32Array): Float32Array.
#include <string.h>

#include <ggml-cpu.h>
#include <node_api.h>

static enum ggml_status compute(const float * values, float * squares, size_t count) {
    // The context holds the input, the result and the graph.
    struct ggml_init_params params = { .mem_size = 2 * count * sizeof(float) + (1 << 20) };
    struct ggml_context * context = ggml_init(params);
    struct ggml_tensor * x = ggml_new_tensor_1d(context, GGML_TYPE_F32, count);
    memcpy(x->data, values, count * sizeof(float));

    struct ggml_tensor * product = ggml_mul(context, x, x);
    struct ggml_cgraph * graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, product);
    enum ggml_status status = ggml_graph_compute_with_ctx(context, graph, 1);
    memcpy(squares, product->data, count * sizeof(float));
    ggml_free(context);
    return status;
}

static napi_value square(napi_env env, napi_callback_info info) {
    size_t argc = 1;
    napi_value input;
    napi_get_cb_info(env, info, &argc, &input, NULL, NULL);

    napi_typedarray_type type;
    size_t count;
    void * values;
    napi_status status = napi_get_typedarray_info(env, input, &type, &count, &values, NULL, NULL);
    if (status != napi_ok || type != napi_float32_array) {
        napi_throw_type_error(env, NULL, "square takes a Float32Array");
        return NULL;
    }

    napi_value buffer;
    void * squares;
    if (napi_create_arraybuffer(env, count * sizeof(float), &squares, &buffer) != napi_ok) {
        return NULL;
    }
    if (count > 0 && compute(values, squares, count) != GGML_STATUS_SUCCESS) {
        napi_throw_error(env, NULL, "ggml could not compute the graph");
        return NULL;
    }
    napi_value result = NULL;
    napi_create_typedarray(env, napi_float32_array, count, buffer, 0, &result);
    return result;
}

NAPI_MODULE_INIT() {
    napi_property_descriptor property = { .utf8name = "square", .method = square, .attributes = napi_enumerable };
    napi_define_properties(env, exports, 1, &property);
    return exports;
}
