// Multiplies quantized weights, with the work buffer at each offset from a cache line that malloc can return.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ggml-cpu.h"

enum { LINE = 64, WIDTH = 256, ROOM = 4096, UNUSED = 0xA5 };

static void check(int holds, const char * what, int offset) {
    if (!holds) {
        printf("wrong at offset %d: %s\n", offset, what);
        exit(1);
    }
}

int main(void) {
    struct ggml_context * ctx     = ggml_init((struct ggml_init_params){ 1 << 20, NULL, false });
    struct ggml_tensor *  ones    = ggml_set_f32(ggml_new_tensor_1d(ctx, GGML_TYPE_F32, WIDTH), 1);
    struct ggml_tensor *  weights = ggml_new_tensor_1d(ctx, GGML_TYPE_Q8_0, WIDTH);
    ggml_quantize_chunk(weights->type, ones->data, weights->data, 0, 1, WIDTH, NULL);
    struct ggml_tensor * product = ggml_mul_mat(ctx, weights, ones);
    struct ggml_cgraph * graph   = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, product);

    static _Alignas(LINE) uint8_t memory[ROOM];
    for (int offset = 0; offset < LINE; offset += 8) {
        struct ggml_cplan plan = ggml_graph_plan(graph, 2, NULL);
        plan.work_data         = memory + offset;
        memset(memory, UNUSED, ROOM);
        ggml_set_zero(product);
        ggml_graph_compute(graph, &plan);
        check(fabsf(ggml_get_f32_1d(product, 0) - WIDTH) < 1, "the product", offset);

        int first = 0, end = ROOM;
        while (memory[first] == UNUSED) {
            first++;
        }
        while (memory[end - 1] == UNUSED) {
            end--;
        }
        check(first % LINE == 0, "the work starts at a cache line", offset);
        check(first >= offset && (size_t) (end - offset) <= plan.work_size, "the work stays in the buffer", offset);
    }
    puts("the work is aligned");
    return 0;
}
