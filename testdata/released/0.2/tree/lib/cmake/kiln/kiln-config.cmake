# find_package(kiln) gives a target kiln::<name> for each library in lib/. Written by kiln.

include("${CMAKE_CURRENT_LIST_DIR}/ggml-targets.cmake")
if(NOT TARGET kiln::ggml)
  return()
endif()
set(kiln_ggml_FOUND TRUE)
set(kiln_ggml_VERSION "0.1.0")

foreach(_kiln_component IN LISTS kiln_FIND_COMPONENTS)
  if(kiln_FIND_REQUIRED_${_kiln_component} AND NOT TARGET kiln::${_kiln_component})
    set(kiln_FOUND FALSE)
    set(kiln_NOT_FOUND_MESSAGE "This tree has no library ${_kiln_component}: build it again with the flag that adds it.")
  endif()
endforeach()
