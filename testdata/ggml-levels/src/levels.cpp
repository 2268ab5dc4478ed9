// What a CPU backend can have that would let one level's code run in another level.
#include "ggml.h"

#include <cstdio>
#include <cstdlib>

#if defined(__AMX_TILE__)
#define LEVEL "amx"
#elif defined(__AVX512F__)
#define LEVEL "avx512"
#elif defined(__AVX2__)
#define LEVEL "avx2"
#elif defined(__ARM_FEATURE_MATMUL_INT8)
#define LEVEL "i8mm"
#elif defined(__ARM_FEATURE_DOTPROD)
#define LEVEL "dotprod"
#else
#define LEVEL "baseline"
#endif

// It has the level's instructions.
extern "C" void ggml_vec_kernel(void);

// The linker keeps one copy of each inline function, constructor, virtual table and unwind table.
struct named {
    const char * constructed;
    __attribute__((noinline)) named() : constructed(LEVEL) {}
    virtual const char * name() const { return LEVEL; }
};

__attribute__((noinline)) inline void throw_level() {
    volatile char frame[512] = {};
    throw frame[0] ? "" : LEVEL;
}

static const char * started = "never";

__attribute__((constructor)) static void start() {
    ggml_vec_kernel();
    started = LEVEL;
    std::printf("start %s\n", LEVEL);
}

__attribute__((destructor)) static void stop() {
    ggml_vec_kernel();
    std::printf("stop %s\n", LEVEL);
}

extern "C" GGML_API void ggml_cpu_report(int a, double b, int c, double d, int e, int f, int g, int h, int i, int j, int k) {
    named object;
    const named * volatile unknown = &object;
    try {
        throw_level();
    } catch (const char * thrown) {
        std::printf("%s %s %s %s, %d %g %d %g %d %d %d %d %d %d %d\n", started, object.constructed, unknown->name(), thrown,
                    a, b, c, d, e, f, g, h, i, j, k);
    }
}
