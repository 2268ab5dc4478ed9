// A host without a manifest for UTF-8, like Python or Node.js. The second path is in code page 1252.
#include <stdio.h>
#include <windows.h>

int llama_opens(const char * path);

int main(void) {
    printf("code page %u: %d %d %d\n", GetACP(), llama_opens("запись.wav"), llama_opens("caf\xe9.wav"),
           llama_opens("нет.wav"));
    return 0;
}
