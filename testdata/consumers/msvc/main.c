#include <llama.h>

#ifndef _MSC_VER
#    error this program is for the MSVC target
#endif

int _fltused;

// The exit status is 42 if both DLLs work.
int start(void) {
    const int has_ggml = ggml_type_size(GGML_TYPE_F32) == 4;
    return has_ggml ? (int) llama_square(6) + 6 : 1;
}
