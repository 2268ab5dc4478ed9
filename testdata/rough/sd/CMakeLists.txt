# stable-diffusion.cpp's targets and options of 2026, around its real vendored libraries. The tests add those, and ggml/.
cmake_minimum_required(VERSION 3.12)
project("stable-diffusion")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_CXX_STANDARD 17)

foreach(feature BUILD_EXAMPLES WEBP WEBM)
  option(SD_${feature} "" ON)
endforeach()
foreach(feature BUILD_SHARED_LIBS USE_SYSTEM_GGML USE_UPSTREAM_GGML)
  option(SD_${feature} "" OFF)
endforeach()

# The library follows its own switch, and everything else is static.
set(SD_LIB stable-diffusion)
set(BUILD_SHARED_LIBS ${SD_BUILD_SHARED_LIBS})
add_library(${SD_LIB} src/stable-diffusion.cpp)
set(BUILD_SHARED_LIBS OFF)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)

if(NOT SD_USE_SYSTEM_GGML)
  add_definitions(-DGGML_MAX_NAME=160)
  add_subdirectory(ggml)
else()
  # Nothing else here looks for Threads.
  find_package(ggml REQUIRED)
  add_library(ggml ALIAS ggml::ggml)
endif()

add_subdirectory(thirdparty)
target_link_libraries(${SD_LIB} PUBLIC ggml)
target_include_directories(${SD_LIB} PUBLIC include thirdparty PRIVATE ggml/src)
if(SD_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
