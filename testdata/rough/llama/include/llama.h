#pragma once
#include "ggml-backend.h"
#include "ggml.h"

#if !defined(LLAMA_SHARED)
#    define LLAMA_API
#elif defined(_WIN32) && !defined(__MINGW32__)
#    define LLAMA_API __declspec(dllimport)
#else
#    define LLAMA_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

LLAMA_API const char * llama_version(void);
// Squares x in a ggml graph.
LLAMA_API float llama_square(float x);
LLAMA_API size_t llama_backend_count(void);
// Counts the words of UTF-8 text.
LLAMA_API int llama_count_words(const char * text);
// Counts the words of a file, which it maps into memory. It throws if there is no such file.
LLAMA_API int llama_count_words_in_file(const char * path);

#ifdef __cplusplus
}
#endif
