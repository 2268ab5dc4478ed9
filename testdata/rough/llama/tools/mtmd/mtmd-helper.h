#pragma once
#include "mtmd.h"

// Returns the number of samples in a sound file or of pixels in an image file, or -1.
extern "C" LLAMA_API int mtmd_helper_measure(const void * file, size_t size);
