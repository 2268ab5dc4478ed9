// Loads, calls and unloads each binding twice, with global symbols, and then ends in an uncaught exception.
#include <dlfcn.h>

#include <cstdio>
#include <set>

int main(int argc, char ** argv) {
    std::set<void *> registries;
    for (int round = 0; round < 2; round++) {
        std::set<void *> bindings;
        for (int i = 1; i < argc; i++) {
            void * binding = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
            bindings.insert(binding);
            const float square = reinterpret_cast<float (*)(float)>(dlsym(binding, "binding_square"))(3);
            std::printf(round == 0 && i == 1 ? "%g" : " %g", square);
            registries.insert(reinterpret_cast<void * (*)()>(dlsym(binding, "binding_registry"))());
        }
        for (void * binding : bindings) {
            dlclose(binding);
        }
    }
    std::printf(", %zu copies of ggml\n", registries.size());
    std::fflush(stdout);
    throw 1;
}
