// new.h changes these declarations in each way that breaks a foreign-function binding.
#pragma once
#include "ggml.h"

#ifndef PAINT_BODY
#    define PAINT_BODY ;
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum ggml_colour { GGML_COLOUR_RED };
enum { GGML_PAINT_LIMIT = 4 };

struct ggml_paint { int litres; bool wet; };
typedef struct { int hairs; float width; } ggml_brush;
struct ggml_tin {
    enum ggml_finish { GGML_FINISH_MATT = -1 } finish;
    struct ggml_lid { int size; } lid;
};
struct ggml_wall { unsigned short height; unsigned coats : 3; union { int i; float f; }; };
typedef void (*ggml_painter)(int colour);

GGML_API int ggml_paint_mix(struct ggml_paint ** paints, int count) PAINT_BODY
GGML_API int ggml_paint_name(char * name, ...) PAINT_BODY
GGML_API int ggml_paint_dry(void) PAINT_BODY

#ifdef __cplusplus
}
#endif
