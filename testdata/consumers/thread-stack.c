// Prints the size of a new thread's stack.
#define _GNU_SOURCE
#include <llama.h>
#include <pthread.h>
#include <stdio.h>

static void * report(void * unused) {
    pthread_attr_t attributes;
    size_t         size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
    printf("square %g, stack of %zu MiB\n", llama_square(3), size >> 20);
    return unused;
}

int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, report, NULL) || pthread_join(thread, NULL);
}
