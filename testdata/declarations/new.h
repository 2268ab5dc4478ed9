// The next version of old.h.
#pragma once
#include "ggml.h"

#ifndef PAINT_BODY
#    define PAINT_BODY ;
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum ggml_colour { GGML_COLOUR_BLUE, GGML_COLOUR_RED };
enum { GGML_PAINT_LIMIT = 5 };

struct ggml_paint { int litres; bool wet; bool glossy; };
typedef struct { float width; int hairs; } ggml_brush;
struct ggml_tin {
    enum ggml_finish { GGML_FINISH_MATT = -2 } finish;
    struct ggml_lid { float size; } lid;
    double weight;
};
struct ggml_wall { unsigned short height; unsigned coats : 3; union { int i; float f; }; };
typedef void (*ggml_painter)(int colour, void * data);

GGML_API int ggml_paint_mix(struct ggml_paint ** paints, long count) PAINT_BODY
GGML_API int ggml_paint_name(const char * text, ...) PAINT_BODY
GGML_API int ggml_paint_stir(void) PAINT_BODY

#ifdef __cplusplus
}
#endif
