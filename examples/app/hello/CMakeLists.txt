cmake_minimum_required(VERSION 3.19)
project(hello C CXX)

find_package(kiln REQUIRED)
add_executable(hello hello.c)
target_link_libraries(hello PRIVATE kiln::ggml)
