# A project for MSVC. Microsoft's C library is not available to the tests, so the program has its own entry point.
cmake_minimum_required(VERSION 3.19)
project(consumer C)

find_package(llama REQUIRED)
find_package(kiln REQUIRED COMPONENTS ${COMPONENTS})
set(exit ${CMAKE_BINARY_DIR}/exit.lib)
execute_process(COMMAND ${CMAKE_AR} /def:${CMAKE_SOURCE_DIR}/exit.def /machine:x64 /out:${exit} COMMAND_ERROR_IS_FATAL ANY)
add_executable(consumer main.c)
target_include_directories(consumer PRIVATE .)
target_compile_options(consumer PRIVATE /GS-)
target_link_options(consumer PRIVATE /nodefaultlib /entry:start /manifest:no)
target_link_libraries(consumer PRIVATE llama ${exit} ${LIBRARIES})
