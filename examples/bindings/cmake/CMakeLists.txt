cmake_minimum_required(VERSION 3.18)
project(square C)

find_package(ggml REQUIRED)

add_executable(square main.c)
target_link_libraries(square PRIVATE ggml::ggml)
