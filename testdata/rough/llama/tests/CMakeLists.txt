# As upstream, a test is named after its source file. The sources are copies of ggml's tests.
function(llama_build source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ggml)
endfunction()

llama_build(test-backend-ops.cpp)
if(GGML_CPU AND NOT GGML_BACKEND_DL)
  llama_build(
    test-quantize-fns.cpp)
endif()
