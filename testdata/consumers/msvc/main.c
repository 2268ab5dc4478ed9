#include <llama.h>

#ifndef _MSC_VER
#    error this program is for the MSVC target
#endif

int _fltused;

// A return from the entry point would end only this thread, and ggml keeps its own.
__declspec(dllimport) void ExitProcess(unsigned status);

// The exit status is 42 if both DLLs work.
void start(void) {
    const int has_ggml = ggml_type_size(GGML_TYPE_F32) == 4;
    ExitProcess(has_ggml ? (int) llama_square(6) + 6 : 1);
}
