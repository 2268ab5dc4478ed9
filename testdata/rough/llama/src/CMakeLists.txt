# As upstream, it starts threads and does not name Threads::Threads.
add_library(llama llama-graph.cpp llama-vocab.cpp)
set_target_properties(llama PROPERTIES VERSION ${LLAMA_VERSION_BASE} SOVERSION 0)
target_include_directories(llama PUBLIC ../include)
target_compile_definitions(llama PRIVATE LLAMA_VERSION="${LLAMA_VERSION}")
target_link_libraries(llama PUBLIC ggml)
if(BUILD_SHARED_LIBS)
  target_compile_definitions(llama PRIVATE LLAMA_BUILD PUBLIC LLAMA_SHARED)
endif()
