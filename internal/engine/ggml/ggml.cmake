
# A shared ggml hides most of what its private headers declare, such as ggml_graph_view.
if(KILN_EXPORT_PRIVATE_API)
  function(kiln_export_private_api)
    foreach(target ggml ggml-base)
      if(TARGET ${target})
        set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET default CXX_VISIBILITY_PRESET default)
      endif()
    endforeach()
  endfunction()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kiln_export_private_api)
endif()
