// Loads, calls and unloads the binding in a directory, twice, as an interpreter or a plugin host can.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char ** argv) {
    char path[4096];
    snprintf(path, sizeof(path), "%s/binding", argv[argc - 1]);
    for (int i = 0; i < 2; i++) {
        void * binding = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (binding == NULL) {
            puts(dlerror());
            return 1;
        }
        int (*run)(void) = (int (*)(void)) dlsym(binding, "main");
        if (run() != 0 || dlclose(binding) != 0) {
            return 1;
        }
    }
    return 0;
}
