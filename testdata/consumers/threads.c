// Uses ggml's threads in the ways that a pool which outlives its graph could break. Run it on one core.
#include <stdio.h>
#include <stdlib.h>

#include "ggml-cpu.h"

#if defined(_WIN32)
#include <windows.h>

static double cpu_seconds(void) {
    ULONGLONG created, exited, kernel, user;
    GetProcessTimes(GetCurrentProcess(), (FILETIME *) &created, (FILETIME *) &exited, (FILETIME *) &kernel, (FILETIME *) &user);
    return (kernel + user) / 1e7;
}
#define this_thread() ((long) GetCurrentThreadId())
#define rest(ms)      Sleep(ms)
#else
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define cpu_seconds() ((double) clock() / CLOCKS_PER_SEC)
#define this_thread() syscall(SYS_gettid)
#define rest(ms)      usleep(1000 * (ms))
#endif

static void check(int holds, const char * what) {
    if (!holds) {
        printf("wrong: %s\n", what);
        exit(1);
    }
}

struct step {
    int  rest_ms;
    long last_thread;
};

static void first_step(struct ggml_tensor * dst, const struct ggml_tensor * a, int ith, int nth, void * data) {
    struct step * step = data;
    if (ith == nth - 1) {
        rest(step->rest_ms);
        step->last_thread = this_thread();
        *(float *) dst->data = *(float *) a->data;
    }
}

// Returns the system's number for the graph's last thread.
static long count_to(int count, int threads, int rest_ms) {
    struct step           step = { rest_ms, 0 };
    struct ggml_context * ctx  = ggml_init((struct ggml_init_params){ 4 << 20, NULL, false });
    struct ggml_tensor *  one  = ggml_new_f32(ctx, 1), * sum = ggml_map_custom1(ctx, one, first_step, GGML_N_TASKS_MAX, &step);
    for (int i = 1; i < count; i++) {
        sum = ggml_add(ctx, sum, one);
    }
    struct ggml_cgraph * graph = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, sum);
    ggml_graph_compute_with_ctx(ctx, graph, threads);
    check(ggml_get_f32_1d(sum, 0) == count, "the sum");
    ggml_free(ctx);
    return step.last_thread;
}

static void * vary_threads(void * unused) {
    for (int i = 0; i < 40; i++) {
        count_to(10, 1 + i % 7, 0);
    }
    return unused;
}

int main(void) {
    const long worker = count_to(1, 4, 0);
    check(count_to(1, 2, 0) != worker && count_to(1, 4, 0) == worker, "each size of pool is kept");

    // Threads that spin through their time slices take over 10 s.
    double start = cpu_seconds();
    count_to(1500, 4, 0);
    check(cpu_seconds() - start < 2, "more threads than cores");

    start = cpu_seconds();
    count_to(2, 4, 500);
    rest(500);
    check(cpu_seconds() - start < 0.25, "threads sleep at a barrier and after a graph");

    vary_threads(NULL);
#if !defined(_WIN32)
    pthread_t other;
    pthread_create(&other, NULL, vary_threads, NULL);
    vary_threads(NULL);
    pthread_join(other, NULL);

#if !defined(WITHOUT_FORK)
    count_to(1, 4, 0);
    int status = 1;
    if (fork() == 0) {
        alarm(60);
        count_to(10, 4, 0);
        exit(0);
    }
    wait(&status);
    check(status == 0, "the child of a fork");
#endif
#endif
    puts("threads work");
    return 0;
}
