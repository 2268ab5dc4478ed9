cmake_minimum_required(VERSION 3.26)
project(acme_square C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
find_package(kiln REQUIRED COMPONENTS ggml)

python_add_library(_square MODULE USE_SABI 3.10 WITH_SOABI square.c)
target_link_libraries(_square PRIVATE kiln::ggml)
install(TARGETS _square DESTINATION acme_square)
