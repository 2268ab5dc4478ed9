#pragma once
#include "ggml.h"

#ifdef __cplusplus
extern "C"
#endif
GGML_API size_t ggml_backend_reg_count(void);
