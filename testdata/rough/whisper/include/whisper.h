#pragma once
#include "ggml.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns the largest magnitude among the samples, rounded to half precision.
float whisper_peak(const float * samples, int count);

#ifdef __cplusplus
}
#endif
