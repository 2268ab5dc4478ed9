# Installs hsakmt as ROCm 7.14.0 has it: a static library whose package names paths of AMD's build machine and links
# numa::numa without defining it. ROCm's own libdrm and libnuma go into lib/rocm_sysdeps, under sonames of their own.
cmake_minimum_required(VERSION 3.19)
project(hsakmt C)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

foreach(name drm drm_amdgpu numa)
  add_library(${name} SHARED sysdeps/${name}.c)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME rocm_sysdeps_${name} SOVERSION 1)
  file(CREATE_LINK librocm_sysdeps_${name}.so.1 "${CMAKE_BINARY_DIR}/lib${name}.so" SYMBOLIC)
  install(TARGETS ${name} LIBRARY DESTINATION lib/rocm_sysdeps/lib NAMELINK_SKIP)
  install(FILES "${CMAKE_BINARY_DIR}/lib${name}.so" DESTINATION lib/rocm_sysdeps/lib)
endforeach()
install(FILES sysdeps/numa.h DESTINATION lib/rocm_sysdeps/include)
install(FILES sysdeps/numa-config.cmake DESTINATION lib/rocm_sysdeps/lib/cmake/NUMA)

add_library(numa::numa INTERFACE IMPORTED)
set(drm_stage /__w/rockrel/rockrel/build/third-party/sysdeps/linux/libdrm/build/stage/lib/rocm_sysdeps/lib)
add_library(hsakmt STATIC hsakmt.c)
target_include_directories(hsakmt PUBLIC "$<INSTALL_INTERFACE:include>")
target_link_libraries(hsakmt PRIVATE -L${drm_stage} -ldrm -ldrm_amdgpu pthread rt /usr/lib64/libc.so numa::numa dl)

install(TARGETS hsakmt EXPORT hsakmtTargets DESTINATION lib)
install(FILES hsakmt.h DESTINATION include/hsakmt)
install(EXPORT hsakmtTargets NAMESPACE hsakmt:: DESTINATION lib/cmake/hsakmt)
install(FILES hsakmt-config.cmake DESTINATION lib/cmake/hsakmt)
