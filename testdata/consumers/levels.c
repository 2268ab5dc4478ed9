// Calls the CPU backend of testdata/ggml-levels before the backend's own constructor, where the link is static.
#include <stdio.h>

#include "ggml-cpu.h"

__attribute__((constructor(200))) static void early(void) {
    ggml_cpu_report(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
}

int main(void) {
    ggml_free(ggml_init((struct ggml_init_params){ 1024, NULL, false }));
    return 0;
}
