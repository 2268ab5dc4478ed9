include("${CMAKE_SOURCE_DIR}/cmake/setup_project.cmake")
project(rocshmem_functional_tests VERSION 1.0.0 LANGUAGES CXX)

add_executable(rocshmem_functional_tests main.cpp)
# hiprtc is linked by its bare name.
target_link_libraries(rocshmem_functional_tests PRIVATE roc::rocshmem hiprtc)
install(TARGETS rocshmem_functional_tests DESTINATION share/rocshmem)

include(CMakeDeviceBitcodeTester.cmake)
