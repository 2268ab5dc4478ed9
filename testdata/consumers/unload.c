// Loads the CPU backend's shared library, computes on four threads, and unloads it. Prints the threads that are left.
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "ggml.h"

int main(void) {
    void * cpu = dlopen("libggml-cpu.so", RTLD_NOW);
    enum ggml_status (*compute)(struct ggml_context *, struct ggml_cgraph *, int) = dlsym(cpu, "ggml_graph_compute_with_ctx");
    struct ggml_context * ctx   = ggml_init((struct ggml_init_params){ 4 << 20, NULL, false });
    struct ggml_cgraph *  graph = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, ggml_sqr(ctx, ggml_new_tensor_1d(ctx, GGML_TYPE_F32, 8)));
    compute(ctx, graph, 4);
    dlclose(cpu);
    usleep(100000);

    int   entries = 0;
    DIR * threads = opendir("/proc/self/task");
    while (readdir(threads)) {
        entries++;
    }
    const int is_loaded = dlopen("libggml-cpu.so", RTLD_NOW | RTLD_NOLOAD) != NULL;
    puts(is_loaded || entries == 3 ? "no thread outlives its code" : "threads are left");
    return 0;
}
