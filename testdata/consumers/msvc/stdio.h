// All that ggml.h needs from the C library.
typedef struct _iobuf FILE;
