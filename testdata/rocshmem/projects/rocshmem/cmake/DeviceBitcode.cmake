# Bitcode for programs that link rocSHMEM as they run. Custom commands compile it, with absolute paths and no launcher.
find_program(LLVM_CLANG clang++ PATHS "${ROCM_PATH}/llvm/bin" NO_DEFAULT_PATH)
find_program(LLVM_LINK llvm-link PATHS "${ROCM_PATH}/llvm/bin" NO_DEFAULT_PATH)
if(NOT LLVM_CLANG OR NOT LLVM_LINK)
  message(WARNING "without LLVM's tools there is no device bitcode")
  return()
endif()

set(BITCODE_GPU_ARCHS "${GPU_TARGETS}" CACHE STRING "")
# The features of the tester's code objects are those of the builder's own GPUs, if it has any.
execute_process(COMMAND "${ROCM_PATH}/bin/rocminfo" OUTPUT_VARIABLE agents ERROR_QUIET)
string(REGEX MATCHALL "gfx[0-9a-z:+-]+" local_gpus "${agents}")
set(BITCODE_GPU_ARCHS_FULL "${local_gpus}" CACHE STRING "")

set(BITCODE_SOURCES "${PROJECT_SOURCE_DIR}/src/rocshmem_gpu.cpp" "${PROJECT_SOURCE_DIR}/src/device/rocshmem_wrapper.cc")
set(BITCODE_COMPILE_FLAGS_BASE -x hip --cuda-device-only -std=c++17 -emit-llvm -fvisibility=default -O3
  -Xclang -mcode-object-version=none -Xclang -disable-llvm-passes
  "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_BINARY_DIR}/include")

# Compiles each source for one GPU, and links the results into output.
function(add_bitcode output gpu)
  set(parts "")
  foreach(source IN LISTS ARGN)
    get_filename_component(name "${source}" NAME_WE)
    set(part "${CMAKE_CURRENT_BINARY_DIR}/${name}_${gpu}.bc")
    add_custom_command(OUTPUT "${part}" DEPENDS "${source}" VERBATIM
      COMMAND ${LLVM_CLANG} ${BITCODE_COMPILE_FLAGS_BASE} --offload-arch=${gpu} -c "${source}" -o "${part}")
    list(APPEND parts "${part}")
  endforeach()
  add_custom_command(OUTPUT "${output}" DEPENDS ${parts} COMMAND ${LLVM_LINK} ${parts} -o "${output}" VERBATIM)
endfunction()

set(device_libraries "")
foreach(gpu IN LISTS BITCODE_GPU_ARCHS)
  set(library "${CMAKE_CURRENT_BINARY_DIR}/librocshmem_device_${gpu}.bc")
  add_bitcode("${library}" ${gpu} ${BITCODE_SOURCES})
  list(APPEND device_libraries "${library}")
endforeach()
add_custom_target(rocshmem_device_bitcode ALL DEPENDS ${device_libraries})
install(FILES ${device_libraries} DESTINATION lib)
