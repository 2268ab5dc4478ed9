#include <stdio.h>

#include "ggml-backend.h"

int main(void) {
    printf("backends of ggml: %zu\n", ggml_backend_reg_count());
    return 0;
}
