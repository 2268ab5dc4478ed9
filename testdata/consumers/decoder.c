// Times a decoder's layers on the CPU backend, with the weights repacked as llama.cpp has them.
// Usage: decoder TYPE WIDTH LAYERS. For each line "TOKENS THREADS" of its input, it prints the tokens per second.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ggml-alloc.h"
#include "ggml-backend.h"
#include "ggml-cpu.h"

enum { HEAD = 64, CONTEXT = 256, MAX_LAYERS = 32, MIN_MICROSECONDS = 50000 };

struct layer {
    struct ggml_tensor * query, * out, * gate, * up, * down, * keys, * values;
};

static struct ggml_context * new_context(void) {
    return ggml_init((struct ggml_init_params){ 8 << 20, NULL, true });
}

// Repeats a few rows, because quantizing a whole model would take longer than the measurement.
static void fill(struct ggml_tensor * tensor) {
    enum { ROWS = 7 };
    const int64_t width = tensor->ne[0];
    const size_t  row   = ggml_row_size(tensor->type, width);
    float *       plain = malloc(ROWS * width * sizeof(float));
    char *        data  = malloc(ggml_nbytes(tensor) + ROWS * row);
    for (int64_t i = 0; i < ROWS * width; i++) {
        plain[i] = sinf((float) (i * i % 1009)) / 32;
    }
    ggml_quantize_chunk(tensor->type, plain, data, 0, ROWS, width, NULL);
    for (int64_t i = ROWS; i < ggml_nrows(tensor); i++) {
        memcpy(data + i * row, data + i % ROWS * row, row);
    }
    ggml_backend_tensor_set(tensor, data, 0, ggml_nbytes(tensor));
    free(plain);
    free(data);
}

static void allocate(struct ggml_context * ctx, ggml_backend_buffer_type_t type) {
    ggml_backend_alloc_ctx_tensors_from_buft(ctx, type);
    for (struct ggml_tensor * t = ggml_get_first_tensor(ctx); t; t = ggml_get_next_tensor(ctx, t)) {
        fill(t);
    }
}

// Returns the first of the backend's own layouts that can multiply such weights, or else the plain one.
static ggml_backend_buffer_type_t layout_for(ggml_backend_dev_t cpu, enum ggml_type type, int width) {
    const ggml_backend_dev_get_extra_bufts_t list = (ggml_backend_dev_get_extra_bufts_t)
        ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(cpu), "ggml_backend_dev_get_extra_bufts");
    struct ggml_context * ctx     = new_context();
    struct ggml_tensor *  weights = ggml_new_tensor_2d(ctx, type, width, width);
    struct ggml_tensor *  product = ggml_mul_mat(ctx, weights, ggml_new_tensor_2d(ctx, GGML_TYPE_F32, width, 64));
    for (ggml_backend_buffer_type_t * layout = list(cpu); *layout; layout++) {
        weights->buffer = ggml_backend_buft_alloc_buffer(*layout, 0);
        if (ggml_backend_dev_supports_op(cpu, product)) {
            return *layout;
        }
    }
    return ggml_backend_dev_buffer_type(cpu);
}

static struct ggml_tensor * forward(struct ggml_context * ctx, const struct layer * l, struct ggml_tensor * x) {
    const int64_t        width = x->ne[0], tokens = x->ne[1];
    struct ggml_tensor * q     = ggml_mul_mat(ctx, l->query, ggml_rms_norm(ctx, x, 1e-5f));
    q = ggml_permute(ctx, ggml_reshape_3d(ctx, q, HEAD, width / HEAD, tokens), 0, 2, 1, 3);
    struct ggml_tensor * attended = ggml_flash_attn_ext(ctx, q, l->keys, l->values, NULL, 0.125f, 0, 0);
    x = ggml_add(ctx, x, ggml_mul_mat(ctx, l->out, ggml_reshape_2d(ctx, attended, width, tokens)));
    struct ggml_tensor * normal = ggml_rms_norm(ctx, x, 1e-5f);
    struct ggml_tensor * hidden = ggml_swiglu_split(ctx, ggml_mul_mat(ctx, l->gate, normal), ggml_mul_mat(ctx, l->up, normal));
    return ggml_add(ctx, x, ggml_mul_mat(ctx, l->down, hidden));
}

static double tokens_per_second(ggml_backend_t cpu, const struct layer * layers, int count, int tokens) {
    struct ggml_context * ctx   = new_context();
    struct ggml_tensor *  input = ggml_new_tensor_2d(ctx, GGML_TYPE_F32, layers->query->ne[0], tokens), * x = input;
    ggml_set_input(input);
    ggml_set_output(input);  // so that no result overwrites it
    for (int i = 0; i < count; i++) {
        x = forward(ctx, &layers[i], x);
    }
    struct ggml_cgraph * graph = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, x);
    ggml_gallocr_t memory = ggml_gallocr_new(ggml_backend_get_default_buffer_type(cpu));
    ggml_gallocr_alloc_graph(memory, graph);
    fill(input);

    ggml_backend_graph_compute(cpu, graph);
    const int64_t start = ggml_time_us();
    int64_t       runs = 0, took;
    do {
        ggml_backend_graph_compute(cpu, graph);
        runs++;
    } while ((took = ggml_time_us() - start) < MIN_MICROSECONDS);
    if (!isnormal(ggml_get_f32_1d(x, 0))) {
        abort();
    }
    ggml_gallocr_free(memory);
    ggml_free(ctx);
    return 1e6 * runs * tokens / took;
}

int main(int argc, char ** argv) {
    if (argc != 4 || atoi(argv[3]) > MAX_LAYERS) {
        return 2;
    }
    ggml_time_init();
    enum ggml_type type = GGML_TYPE_F32;
    while (type < GGML_TYPE_COUNT && strcmp(ggml_type_name(type), argv[1]) != 0) {
        type++;
    }
    const int             width = atoi(argv[2]), hidden = 3 * width, count = atoi(argv[3]);
    ggml_backend_t        cpu     = ggml_backend_cpu_init();
    struct ggml_context * weights = new_context(), * cache = new_context();
    struct layer          layers[MAX_LAYERS];
    for (int i = 0; i < count; i++) {
        layers[i] = (struct layer){
            ggml_new_tensor_2d(weights, type, width, width),  ggml_new_tensor_2d(weights, type, width, width),
            ggml_new_tensor_2d(weights, type, width, hidden), ggml_new_tensor_2d(weights, type, width, hidden),
            ggml_new_tensor_2d(weights, type, hidden, width),
            ggml_new_tensor_3d(cache, GGML_TYPE_F16, HEAD, CONTEXT, width / HEAD / 4),
            ggml_new_tensor_3d(cache, GGML_TYPE_F16, HEAD, CONTEXT, width / HEAD / 4),
        };
    }
    allocate(weights, layout_for(ggml_backend_get_device(cpu), type, width));
    allocate(cache, ggml_backend_get_default_buffer_type(cpu));

    char line[64];
    for (int tokens, threads; fgets(line, sizeof line, stdin) && sscanf(line, "%d %d", &tokens, &threads) == 2;) {
        ggml_backend_cpu_set_n_threads(cpu, threads);
        printf("%f\n", tokens_per_second(cpu, layers, count, tokens));
        fflush(stdout);
    }
    return 0;
}
