
# Some versions include a private header of ggml as "../src/ggml-ext.h", which an installed ggml lacks. The directory
# comes last, so that the public headers are still the tree's, with their GGML_MAX_NAME.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-idirafter${CMAKE_SOURCE_DIR}/ggml/include>")
