# A project that knows only the engines' own packages, and nothing of kiln.
cmake_minimum_required(VERSION 3.19)
project(app CXX)
set(WHISPER_WANTED 1.7...1.8.4 CACHE STRING "")

find_package(whisper ${WHISPER_WANTED} REQUIRED)
find_package(Llama REQUIRED)
find_package(llama 0.0.8000 REQUIRED)
find_package(stable-diffusion REQUIRED)

foreach(path "${LLAMA_INCLUDE_DIR}/llama.h" "${WHISPER_LIB_DIR}" "${llama_LIBRARY}" "${GGML_BASE_LIBRARY}")
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "there is no ${path}")
  endif()
endforeach()
add_library(engines::llama ALIAS llama)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE engines::llama whisper stable-diffusion)
target_compile_definitions(app PRIVATE
  "LLAMA=\"${LLAMA_VERSION} ${LLAMA_BUILD_NUMBER}\"" "WHISPER=\"${WHISPER_VERSION}\"" "SD=\"${SD_VERSION}\""
  "BACKENDS=\"${GGML_AVAILABLE_BACKENDS}\"")
add_custom_command(TARGET app POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy "$<TARGET_FILE:llama>" "$<TARGET_FILE:ggml::ggml-base>" .)
