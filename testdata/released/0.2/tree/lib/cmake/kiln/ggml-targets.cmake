# The libraries of ggml. Written by kiln.
if(TARGET kiln::ggml)
  return()
endif()

get_filename_component(_kiln_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(kiln::ggml STATIC IMPORTED)
set_target_properties(kiln::ggml PROPERTIES
  IMPORTED_LOCATION "${_kiln_prefix}/lib/libggml.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_kiln_prefix}/include"
  INTERFACE_COMPILE_DEFINITIONS "GGML_USE_CPU"
  INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:kiln::ggml-cpu>;$<LINK_ONLY:kiln::ggml-base>;$<LINK_ONLY:-lm>;")
if(CMAKE_CXX_COMPILER_LOADED)
  # The C++ compiler adds its own library, and so follows options such as -static-libstdc++.
  set_target_properties(kiln::ggml PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES CXX)
else()
  set_property(TARGET kiln::ggml APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:-lstdc++>")
endif()

add_library(kiln::ggml-cpu STATIC IMPORTED)
set_target_properties(kiln::ggml-cpu PROPERTIES
  IMPORTED_LOCATION "${_kiln_prefix}/lib/libggml-cpu.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_kiln_prefix}/include"
  INTERFACE_COMPILE_DEFINITIONS ""
  INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:kiln::ggml-base>;$<LINK_ONLY:-lm>;")
if(CMAKE_CXX_COMPILER_LOADED)
  # The C++ compiler adds its own library, and so follows options such as -static-libstdc++.
  set_target_properties(kiln::ggml-cpu PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES CXX)
else()
  set_property(TARGET kiln::ggml-cpu APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:-lstdc++>")
endif()

add_library(kiln::ggml-base STATIC IMPORTED)
set_target_properties(kiln::ggml-base PROPERTIES
  IMPORTED_LOCATION "${_kiln_prefix}/lib/libggml-base.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_kiln_prefix}/include"
  INTERFACE_COMPILE_DEFINITIONS ""
  INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:-lm>;")
if(CMAKE_CXX_COMPILER_LOADED)
  # The C++ compiler adds its own library, and so follows options such as -static-libstdc++.
  set_target_properties(kiln::ggml-base PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES CXX)
else()
  set_property(TARGET kiln::ggml-base APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:-lstdc++>")
endif()

unset(_kiln_prefix)
