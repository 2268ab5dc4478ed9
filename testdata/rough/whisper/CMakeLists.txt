# whisper.cpp's targets and options of 1.8, around its real vendored libraries. The tests add those, and ggml/.
cmake_minimum_required(VERSION 3.5)
project("whisper.cpp" C CXX)
project("whisper.cpp" VERSION 1.8.4)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

option(BUILD_SHARED_LIBS "" ON)
option(WHISPER_BUILD_EXAMPLES "" ON)
option(WHISPER_USE_SYSTEM_GGML "" OFF)

if(WHISPER_USE_SYSTEM_GGML)
  find_package(ggml REQUIRED)
  add_library(ggml ALIAS ggml::ggml)
else()
  add_subdirectory(ggml)
endif()

add_library(whisper src/whisper.cpp)
set_target_properties(whisper PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
target_include_directories(whisper PUBLIC include)
target_compile_features(whisper PUBLIC cxx_std_11)
target_link_libraries(whisper PUBLIC ggml)

if(BUILD_SHARED_LIBS)
  target_compile_definitions(whisper PRIVATE WHISPER_SHARED WHISPER_BUILD)
endif()
if(WHISPER_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
