# NNPACK downloads six unless it is given a folder to put on PYTHONPATH. The build's Python has six already.
set(PYTHON_SIX_SOURCE_DIR "${CMAKE_BINARY_DIR}/kiln-six" CACHE PATH "")

# PyTorch turns MKLDNN off with only a warning when it cannot find oneDNN's source.
function(kiln_require_mkldnn)
  if("$ENV{USE_MKLDNN}" AND NOT USE_MKLDNN)
    message(FATAL_ERROR "PyTorch dropped MKLDNN. Give a source that has third_party/ideep and its submodule mkl-dnn, "
      "or go without by --cmake-args -DUSE_MKLDNN=OFF")
  endif()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_HOME_DIRECTORY}" CALL kiln_require_mkldnn)
