
# ROCm brings some of its dependencies along, libdrm and libnuma among them. The loader does not look there.
list(APPEND CMAKE_PREFIX_PATH "${ROCM_PATH}/lib/rocm_sysdeps")
if(IS_DIRECTORY "${ROCM_PATH}/lib/rocm_sysdeps/lib")
  list(APPEND CMAKE_INSTALL_RPATH "${ROCM_PATH}/lib/rocm_sysdeps/lib")
endif()

if(USE_SDMA)
  kiln_find_hsakmt_and_numa("${ROCM_PATH}")
  # A version that has no SDMA backend is refused later, for that reason.
  get_property(kiln_has_sdma CACHE USE_SDMA PROPERTY TYPE)
  set(kiln_without_sdma "or go without that backend by --cmake-args -DUSE_SDMA=OFF")
  if(kiln_has_sdma STREQUAL "BOOL" AND NOT TARGET hsakmt::hsakmt)
    message(FATAL_ERROR "SDMA needs the hsakmt package, which is not in ${ROCM_PATH}: "
      "use AMD's ROCm 7.14 or later, ${kiln_without_sdma}")
  elseif(kiln_has_sdma STREQUAL "BOOL" AND NOT TARGET numa::numa)
    message(FATAL_ERROR "SDMA needs libnuma: install libnuma-dev, ${kiln_without_sdma}")
  endif()
endif()

# rocSHMEM looks for these only in llvm/bin, which a distribution's ROCm does not have.
find_program(LLVM_CLANG clang++ PATHS "${KILN_LLVM_FOLDER}" NO_DEFAULT_PATH)
find_program(LLVM_LINK llvm-link PATHS "${KILN_LLVM_FOLDER}" NO_DEFAULT_PATH)
find_program(LLVM_OPT opt PATHS "${KILN_LLVM_FOLDER}" NO_DEFAULT_PATH)
find_program(LLVM_LLC llc PATHS "${KILN_LLVM_FOLDER}" NO_DEFAULT_PATH)
find_program(LLVM_LLD ld.lld PATHS "${KILN_LLVM_FOLDER}" NO_DEFAULT_PATH)

# Custom commands compile the device bitcode, and CMake puts no launcher in front of those.
if(LLVM_CLANG)
  set(LLVM_CLANG ${CMAKE_HIP_COMPILER_LAUNCHER} "${LLVM_CLANG}")
endif()

function(kiln_list_targets result directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    kiln_list_targets(below "${child}")
    list(APPEND targets ${below})
  endforeach()
  set(${result} "${targets}" PARENT_SCOPE)
endfunction()

# Stops at a library that an imported target links by name and that is not there. The linker would say so only after
# everything has been compiled.
function(kiln_require_libraries target)
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  get_property(folders TARGET ${target} PROPERTY INTERFACE_LINK_DIRECTORIES)
  list(TRANSFORM links REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  set(names "")
  foreach(link IN LISTS links)
    if(link MATCHES "^-L(.+)$")
      list(APPEND folders "${CMAKE_MATCH_1}")
    elseif(link MATCHES "^-l([^: ]+)$")
      list(APPEND names "${CMAKE_MATCH_1}")
    endif()
  endforeach()
  foreach(name IN LISTS names)
    find_library(KILN_LIBRARY_${name} ${name} PATHS ${folders} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    if(NOT KILN_LIBRARY_${name})
      message(FATAL_ERROR "${target} links lib${name}, which is neither in ROCm nor on this machine: "
        "install that library's development package")
    endif()
  endforeach()
endfunction()

# Sets KILN_DROPPED to the options that are on in the cache and that rocSHMEM has turned off, and to the targets
# of device code that it has left out. A tool that the user set to OFF leaves its target out on purpose.
function(kiln_note_dropped)
  set(dropped "")
  get_property(options DIRECTORY PROPERTY CACHE_VARIABLES)
  list(FILTER options INCLUDE REGEX "^(USE|GDA|BUILD)_")
  foreach(option IN LISTS options)
    get_property(type CACHE ${option} PROPERTY TYPE)
    set(wanted "$CACHE{${option}}")
    if(type STREQUAL "BOOL" AND wanted AND NOT ${option})
      list(APPEND dropped ${option})
    endif()
  endforeach()

  if(EXISTS "${CMAKE_SOURCE_DIR}/cmake/DeviceBitcode.cmake" AND NOT TARGET rocshmem_device_bitcode
      AND NOT LLVM_LINK STREQUAL "OFF")
    list(APPEND dropped rocshmem_device_bitcode)
  endif()
  if(EXISTS "${CMAKE_SOURCE_DIR}/tests/functional_tests/CMakeDeviceBitcodeTester.cmake" AND BUILD_FUNCTIONAL_TESTS
      AND TARGET rocshmem_device_bitcode AND NOT TARGET device_bitcode_tester_hsacos AND NOT LLVM_LLD STREQUAL "OFF")
    list(APPEND dropped device_bitcode_tester_hsacos)
  endif()
  set(KILN_DROPPED "${dropped}" CACHE INTERNAL "")
endfunction()

function(kiln_repair_directory)
  kiln_list_targets(targets "${CMAKE_CURRENT_SOURCE_DIR}")
  kiln_repair_imported_targets("${ROCM_PATH}" ${targets})
  kiln_imported_targets(imported ${targets})
  foreach(target IN LISTS imported)
    kiln_require_libraries(${target})
  endforeach()
endfunction()

cmake_language(DEFER CALL kiln_repair_directory)
cmake_language(DEFER CALL kiln_note_dropped)

# The tests and examples are projects of their own, and the packages that they find are not visible from here.
set(CMAKE_PROJECT_INCLUDE "${CMAKE_BINARY_DIR}/kiln-subproject.cmake")
file(WRITE "${CMAKE_PROJECT_INCLUDE}" "cmake_language(DEFER CALL kiln_repair_directory)\n")
