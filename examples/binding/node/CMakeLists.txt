cmake_minimum_required(VERSION 3.19)
project(acme_square C)

find_package(kiln REQUIRED COMPONENTS ggml)

add_library(square MODULE square.c ${CMAKE_JS_SRC})
set_target_properties(square PROPERTIES PREFIX "" SUFFIX .node)
target_include_directories(square PRIVATE ${CMAKE_JS_INC})
target_link_libraries(square PRIVATE kiln::ggml ${CMAKE_JS_LIB})
