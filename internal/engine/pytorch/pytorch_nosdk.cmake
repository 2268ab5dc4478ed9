# On macOS gloo needs libuv, and takes it from TensorPipe. Without Apple's SDK TensorPipe is off, as it needs IOKit.
set(kiln_libuv "${CMAKE_SOURCE_DIR}/third_party/tensorpipe/third_party/libuv")
if(EXISTS "${kiln_libuv}/CMakeLists.txt")
  set(LIBUV_BUILD_SHARED OFF CACHE BOOL "")
  add_subdirectory("${kiln_libuv}" "${CMAKE_BINARY_DIR}/kiln-libuv" EXCLUDE_FROM_ALL)
  set_target_properties(uv_a PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
