// The few declarations of ggml that the engine fixtures use, with ggml's own signatures.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef GGML_SHARED
#    define GGML_API __attribute__((visibility("default")))
#else
#    define GGML_API
#endif

// Fixed by kiln: the libraries beside this header were compiled with it.
#undef GGML_MAX_NAME
#define GGML_MAX_NAME 64

#ifdef __cplusplus
extern "C" {
#endif

enum ggml_type { GGML_TYPE_F32 };
enum ggml_status { GGML_STATUS_SUCCESS };

struct ggml_context;
struct ggml_cgraph;

struct ggml_init_params {
    size_t mem_size;
    void * mem_buffer;
    bool   no_alloc;
};

struct ggml_tensor {
    int64_t              ne[1];
    struct ggml_tensor * src[2];
    void *               data;
    char                 name[GGML_MAX_NAME];
};

GGML_API struct ggml_context * ggml_init(struct ggml_init_params params);
GGML_API void ggml_free(struct ggml_context * ctx);
GGML_API struct ggml_tensor * ggml_new_tensor_1d(struct ggml_context * ctx, enum ggml_type type, int64_t ne0);
GGML_API struct ggml_tensor * ggml_mul(struct ggml_context * ctx, struct ggml_tensor * a, struct ggml_tensor * b);
GGML_API struct ggml_cgraph * ggml_new_graph(struct ggml_context * ctx);
GGML_API void ggml_build_forward_expand(struct ggml_cgraph * graph, struct ggml_tensor * tensor);
GGML_API struct ggml_tensor * ggml_set_name(struct ggml_tensor * tensor, const char * name);
GGML_API const char * ggml_get_name(const struct ggml_tensor * tensor);

#ifdef __cplusplus
}
#endif
