# The options, targets, install layout and quirks of rocSHMEM around ROCm 7.14, with one device function.
cmake_minimum_required(VERSION 3.20)

foreach(name USE_RO USE_GDA GDA_MLX5 GDA_BNXT GDA_IONIC USE_SDMA BUILD_FUNCTIONAL_TESTS BUILD_UNIT_TESTS BUILD_EXAMPLES)
  option(${name} "" OFF)
endforeach()
foreach(name USE_IPC BUILD_TOOLS BUILD_CTESTS)
  option(${name} "" ON)
endforeach()
set(USE_EXTERNAL_MPI AUTO CACHE STRING "")

include(cmake/setup_project.cmake)
project(rocshmem VERSION 3.5.0 LANGUAGES CXX)
include(../../shared/ctest/TestCategories.cmake)

find_package(ROCmCMakeBuildTools)
include(ROCMCreatePackage)
include(ROCMInstallTargets)
include(ROCMCheckTargetIds)
rocm_setup_version(VERSION ${PROJECT_VERSION})

# GPU targets lose their features, and a target that the compiler rejects goes without a word.
list(TRANSFORM GPU_TARGETS REPLACE ":.*" "" OUTPUT_VARIABLE processors)
list(REMOVE_DUPLICATES processors)
rocm_check_target_ids(supported TARGETS ${processors})
set(GPU_TARGETS "${supported}" CACHE STRING "" FORCE)
list(JOIN GPU_TARGETS " " ROCSHMEM_OFFLOAD_TARGETS)

include(cmake/Dependencies.cmake)
if(BUILD_CTESTS OR BUILD_UNIT_TESTS)
  message(FATAL_ERROR "these need PyYAML and a download")
endif()
configure_file(cmake/rocshmem_config.h.in include/rocshmem/rocshmem_config.h)

find_package(hip REQUIRED)
find_package(hsa-runtime64 REQUIRED)
find_package(Threads REQUIRED)

add_library(rocshmem src/rocshmem.cpp src/rocshmem_gpu.cpp)
add_library(roc::rocshmem ALIAS rocshmem)
target_compile_options(rocshmem PUBLIC -fgpu-rdc PRIVATE "-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=")
target_include_directories(rocshmem PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/include>" "$<BUILD_INTERFACE:${CMAKE_BINARY_DIR}/include>"
  "$<INSTALL_INTERFACE:include>")
target_link_libraries(rocshmem PUBLIC
  $<$<BOOL:${HAVE_EXTERNAL_MPI}>:MPI::MPI_CXX> Threads::Threads hip::device hip::host dl hsa-runtime64::hsa-runtime64
  -fgpu-rdc $<$<BOOL:${USE_SDMA}>:hsakmt::hsakmt> $<$<BOOL:${USE_GDA}>:numa::numa>)

include(cmake/DeviceBitcode.cmake)

rocm_install(TARGETS rocshmem)
rocm_install(DIRECTORY include/ "${CMAKE_BINARY_DIR}/include/" DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(BUILD_TOOLS)
  add_subdirectory(tools)
  # Copied as a file, so CMake does not rewrite its RUNPATH.
  rocm_install(PROGRAMS "${CMAKE_BINARY_DIR}/tools/rocshmem_info" DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()

# The package asks for NUMA, which is on no search path, and for none of the other packages that it links.
rocm_export_targets(TARGETS roc::rocshmem NAMESPACE roc:: DEPENDS PACKAGE NUMA)
rocm_create_package(NAME rocSHMEM DESCRIPTION "A fixture" MAINTAINER "kiln tests <tests@example.invalid>")

if(BUILD_FUNCTIONAL_TESTS)
  add_subdirectory(tests/functional_tests)
endif()
