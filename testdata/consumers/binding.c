#include <ggml-backend.h>
#include <llama.h>

float binding_square(float x) { return llama_square(x); }

// Each copy of ggml has its own registry.
void * binding_registry(void) { return ggml_backend_reg_get(0); }
