#pragma once
#include "ggml.h"

#if !defined(WHISPER_SHARED)
#    define WHISPER_API
#elif !defined(_WIN32)
#    define WHISPER_API __attribute__((visibility("default")))
#elif defined(WHISPER_BUILD)
#    define WHISPER_API __declspec(dllexport)
#else
#    define WHISPER_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Returns the largest magnitude among the samples, rounded to half precision.
WHISPER_API float whisper_peak(const float * samples, int count);

#ifdef __cplusplus
}
#endif
