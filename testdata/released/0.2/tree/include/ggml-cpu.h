#pragma once
#include "ggml.h"

#ifdef __cplusplus
extern "C"
#endif
GGML_API enum ggml_status ggml_graph_compute_with_ctx(struct ggml_context * ctx, struct ggml_cgraph * graph, int n_threads);
