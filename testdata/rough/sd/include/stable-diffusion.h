#pragma once
#include <stdint.h>

#if !defined(_WIN32)
#    define SD_API __attribute__((visibility("default")))
#elif !defined(SD_BUILD_SHARED_LIB)
#    define SD_API
#elif defined(SD_BUILD_DLL)
#    define SD_API __declspec(dllexport)
#else
#    define SD_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Fills count bytes with the square of the number in a prompt such as {"prompt": " a grey of 12 "}.
// It returns 0 if the prompt is not of that form.
SD_API int sd_generate(const char * request, uint8_t * bytes, int count);

#ifdef __cplusplus
}
#endif
