# One code object for each GPU, which the functional tests load. They skip that test if the file is missing.
find_program(LLVM_LLD ld.lld PATHS "${ROCM_PATH}/llvm/bin" NO_DEFAULT_PATH)
find_program(LLVM_OPT opt PATHS "${ROCM_PATH}/llvm/bin" NO_DEFAULT_PATH)
if(NOT TARGET rocshmem_device_bitcode OR NOT LLVM_LLD OR NOT LLVM_OPT)
  message(WARNING "without LLVM's tools there are no code objects to test the bitcode with")
  return()
endif()

set(code_objects "")
foreach(gpu IN LISTS BITCODE_GPU_ARCHS)
  set(target_id ${gpu})
  foreach(candidate IN LISTS BITCODE_GPU_ARCHS_FULL)
    if(candidate MATCHES "^${gpu}:")
      set(target_id ${candidate})
    endif()
  endforeach()

  set(stem "${CMAKE_CURRENT_BINARY_DIR}/device_bitcode_tester_kernel_${gpu}")
  add_bitcode("${stem}_unopt.bc" ${gpu} "${CMAKE_CURRENT_LIST_DIR}/device_bitcode_tester_kernel.hip" ${BITCODE_SOURCES})
  add_custom_command(OUTPUT "${stem}.hsaco" DEPENDS "${stem}_unopt.bc" VERBATIM
    COMMAND ${LLVM_OPT} -O3 -mcpu=${gpu} "${stem}_unopt.bc" -o "${stem}_linked.bc"
    COMMAND ${LLVM_CLANG} -target amdgcn-amd-amdhsa -mcpu=${target_id} -nogpulib
      -mllvm -amdgpu-internalize-symbols=false -x ir -c "${stem}_linked.bc" -o "${stem}.o"
    COMMAND ${LLVM_LLD} -shared "${stem}.o" -o "${stem}.hsaco")
  list(APPEND code_objects "${stem}.hsaco")
endforeach()
add_custom_target(device_bitcode_tester_hsacos ALL DEPENDS ${code_objects})
install(FILES ${code_objects} DESTINATION share/rocshmem)
