#pragma once
#include <stdint.h>

#define SD_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// Fills count bytes with the square of the number in a prompt such as {"prompt": " a grey of 12 "}.
// It returns 0 if the prompt is not of that form.
SD_API int sd_generate(const char * request, uint8_t * bytes, int count);

#ifdef __cplusplus
}
#endif
