#include <stdio.h>

#include "ggml-backend.h"

int main(void) {
    printf("back ends of ggml: %zu\n", ggml_backend_reg_count());
    return 0;
}
