
# A shared ggml hides most of what its private headers declare, such as ggml_graph_view.
if(KILN_EXPORT_PRIVATE_API)
  function(kiln_export_private_api)
    foreach(target ggml ggml-base)
      if(TARGET ${target})
        set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET default)
        # A DLL would also export the standard library's templates.
        if(NOT WIN32)
          set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
        endif()
      endif()
    endforeach()
  endfunction()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kiln_export_private_api)
endif()
# GCC's generic tuning clears the accumulators of the matrix kernels with `rep stos`, which is slow to start.
if(KILN_VECTOR_MEMSET AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  function(kiln_use_vector_memset)
    get_property(targets DIRECTORY src PROPERTY BUILDSYSTEM_TARGETS)
    list(FILTER targets INCLUDE REGEX "^ggml-cpu")
    foreach(target IN LISTS targets)
      target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-mmemset-strategy=vector_loop:1024:noalign$<COMMA>libcall:-1:noalign>")
    endforeach()
  endfunction()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kiln_use_vector_memset)
endif()
