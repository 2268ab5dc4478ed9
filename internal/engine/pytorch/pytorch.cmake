# NNPACK downloads six unless it is given a folder to put on PYTHONPATH. The build's Python has six already.
set(PYTHON_SIX_SOURCE_DIR "${CMAKE_BINARY_DIR}/kiln-six" CACHE PATH "")

# On arm64 XNNPACK would download KleidiAI, and fail without it.
if(NOT DEFINED KLEIDIAI_SOURCE_DIR)
  set(XNNPACK_ENABLE_KLEIDIAI OFF CACHE BOOL "")
endif()

# XNNPACK compiles thousands of kernels for its own tests, into a library that PyTorch does not link. The target must
# stay, because some versions of PyTorch set options on it.
function(kiln_empty_unused_kernels)
  if(TARGET microkernels-all AND NOT XNNPACK_BUILD_TESTS AND NOT XNNPACK_BUILD_BENCHMARKS)
    file(WRITE "${CMAKE_BINARY_DIR}/kiln-no-kernels.c" "int kiln_no_kernels;\n")
    set_property(TARGET microkernels-all PROPERTY SOURCES "${CMAKE_BINARY_DIR}/kiln-no-kernels.c")
  endif()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_HOME_DIRECTORY}" CALL kiln_empty_unused_kernels)

# PyTorch turns MKLDNN off with only a warning when it cannot find oneDNN's source.
function(kiln_require_mkldnn)
  if("$ENV{USE_MKLDNN}" AND NOT USE_MKLDNN)
    message(FATAL_ERROR "PyTorch dropped MKLDNN. Give a source that has third_party/ideep and its submodule mkl-dnn, "
      "or go without by --cmake-args -DUSE_MKLDNN=OFF")
  endif()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_HOME_DIRECTORY}" CALL kiln_require_mkldnn)

# Since version 19, clang rejects a use of `template` in libnop, which TensorPipe includes.
function(kiln_allow_libnop)
  if(TARGET tensorpipe)
    target_compile_options(tensorpipe PRIVATE
      "$<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-unknown-warning-option;-Wno-missing-template-arg-list-after-template-kw>")
  endif()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_HOME_DIRECTORY}" CALL kiln_allow_libnop)
