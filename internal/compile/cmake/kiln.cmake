# kiln includes this file after the project() call of every project that it configures.
include_guard(GLOBAL)

if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "kiln needs CMake 3.19 or later, and this is ${CMAKE_VERSION}: upgrade it, or use --toolchain locked")
endif()

# Read each of kiln's options, so that CMake does not report the option as unused.
foreach(kiln_option $ENV{KILN_OPTIONS})
  set(kiln_value "${${kiln_option}}")
endforeach()

if(NOT APPLE AND NOT WIN32)
  # RUNPATH rather than RPATH, so that LD_LIBRARY_PATH can still override it.
  add_link_options("LINKER:--enable-new-dtags")

  # ggml's CMake package names the backends' libraries without a directory, so that it works on the user's machine. The
  # linker therefore needs the directories.
  foreach(kiln_folder IN LISTS KILN_LIBRARY_FOLDERS)
    add_link_options("-L${kiln_folder}" "LINKER:-rpath-link,${kiln_folder}")
  endforeach()

  # Hide the symbols of vendored libraries. If a shared library exported them, a program's copy of a vendored library
  # would override the engine's copy.
  set(kiln_local "")
  if(KILN_VENDORED)
    list(JOIN KILN_VENDORED "*; " kiln_patterns)
    set(kiln_local "local: ${kiln_patterns}*; ")
  endif()
  set(kiln_version "{ ")
  if(KILN_LIB_SUFFIX)
    # A reference to a versioned symbol does not bind to another tree's version. The loader would still merge GCC's
    # unique symbols by name alone.
    string(REPLACE - . kiln_version "KILN${KILN_LIB_SUFFIX} { global: *; ")
    add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>")
  endif()
  if(KILN_VENDORED OR KILN_LIB_SUFFIX)
    file(WRITE "${CMAKE_BINARY_DIR}/kiln-symbols.map" "${kiln_version}${kiln_local}};\n")
    add_link_options(
      "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>:LINKER:--version-script=${CMAKE_BINARY_DIR}/kiln-symbols.map>")
  endif()
endif()

# With link-time optimization, have GCC write machine code too, so that kiln can leave only that in a static library.
foreach(kiln_language C CXX)
  if(CMAKE_${kiln_language}_COMPILER_ID STREQUAL "GNU")
    string(REPLACE -fno-fat-lto-objects -ffat-lto-objects
      CMAKE_${kiln_language}_COMPILE_OPTIONS_IPO "${CMAKE_${kiln_language}_COMPILE_OPTIONS_IPO}")
    if(CMAKE_${kiln_language}_FLAGS MATCHES -flto)
      string(APPEND CMAKE_${kiln_language}_FLAGS " -ffat-lto-objects")
    endif()
  endif()
endforeach()

set(kiln_has_debug_info "$<CONFIG:Debug,RelWithDebInfo>")
if(KILN_DEBUG_INFO)
  set(kiln_has_debug_info 1)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-g>")
  if(NOT APPLE)
    add_link_options(LINKER:--build-id)
  endif()
endif()

foreach(kiln_map IN LISTS KILN_DEBUG_PREFIX_MAPS)
  add_compile_options("$<$<AND:${kiln_has_debug_info},$<COMPILE_LANGUAGE:C,CXX>>:-fdebug-prefix-map=${kiln_map}>")
endforeach()

if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND KILN_DEBUG_PREFIX_MAPS)
  # With clang's debug information, debuggers look for a relative path only in the compilation directory.
  add_compile_options("$<$<AND:${kiln_has_debug_info},$<COMPILE_LANGUAGE:C,CXX>>:-fdebug-compilation-dir=.>")
endif()

if(APPLE AND KILN_DEBUG_PREFIX_MAPS)
  # A Mach-O binary names its object files, in which the debug information stays.
  get_filename_component(kiln_work "${CMAKE_BINARY_DIR}/../.." ABSOLUTE)
  add_link_options("$<${kiln_has_debug_info}:LINKER:-oso_prefix,${kiln_work}/>")
endif()

if(KILN_SANITIZE)
  foreach(kiln_option -fsanitize=${KILN_SANITIZE} -fno-omit-frame-pointer)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,OBJC,OBJCXX>:${kiln_option}>")
  endforeach()
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()

# glibc 2.34 merged these libraries into libc, so a project that is developed on a newer glibc may not link them.
# libpthread is always linked, because std::mutex and std::call_once refer to it only through weak symbols.
if(KILN_SPLIT_GLIBC)
  foreach(kiln_language C CXX)
    string(APPEND CMAKE_${kiln_language}_STANDARD_LIBRARIES
      " -Wl,--push-state,--no-as-needed,-lpthread,--as-needed,-ldl,-lrt,-lutil,--pop-state")
  endforeach()
endif()

# macOS gives 512 KiB of stack to each thread but the first, and a process cannot change that default. The engines
# recurse over graphs, grammars and regular expressions, so their threads get the 8 MiB that they have on Linux.
if(APPLE)
  file(WRITE "${CMAKE_BINARY_DIR}/kiln-include/pthread.h" [[
#pragma once
#include_next <pthread.h>

static __inline__ int kiln_pthread_create(pthread_t * thread, const pthread_attr_t * given, void * (*start)(void *),
                                          void * argument) {
    pthread_attr_t own;
    int            error;
    if (given || pthread_attr_init(&own) != 0) {
        return pthread_create(thread, given, start, argument);
    }
    pthread_attr_setstacksize(&own, 8 << 20);
    error = pthread_create(thread, &own, start, argument);
    pthread_attr_destroy(&own);
    return error;
}
#define pthread_create kiln_pthread_create
]])
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-isystem${CMAKE_BINARY_DIR}/kiln-include>")
endif()

# cpp-httplib names Winsock in a #pragma, which only MSVC follows.
if(WIN32)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lws2_32")
endif()

if(KILN_STATIC_PROGRAMS)
  add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-static-pie>")
endif()

# Where each shared library has a private C++ runtime, only the libraries in KILN_C_LIBRARIES follow BUILD_SHARED_LIBS.
if(KILN_C_LIBRARIES)
  function(add_library name)
    list(FIND KILN_C_LIBRARIES ${name} index)
    set(type "")
    if(index EQUAL -1 AND NOT ";${ARGN};" MATCHES "^;(STATIC|SHARED|MODULE|OBJECT|INTERFACE|UNKNOWN|ALIAS);")
      set(type STATIC)
    endif()
    _add_library(${name} ${type} ${ARGN})
  endfunction()
endif()

# The projects disagree about the names on Windows, where some of them drop "lib" even from static libraries.
function(kiln_name_for_windows target type)
  if(type STREQUAL "STATIC_LIBRARY")
    set_target_properties(${target} PROPERTIES PREFIX lib)
  elseif(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
    set_target_properties(${target} PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  endif()
endfunction()

function(kiln_add_suffix target)
  get_target_property(name ${target} OUTPUT_NAME)
  if(NOT name)
    set(name ${target})
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}${KILN_LIB_SUFFIX})
endfunction()

function(kiln_record_public_headers target directory)
  get_property(headers TARGET ${target} PROPERTY PUBLIC_HEADER)
  list(TRANSFORM headers PREPEND "${directory}/" REGEX "^[^/]")
  set(KILN_PUBLIC_HEADERS_${target} "${headers}" CACHE INTERNAL "")
endfunction()

# The File API reports neither a static library's link dependencies nor its usage requirements. It does report the flags
# of a program, so add a probe program for each library that links only that library. Probes are never built.
function(kiln_probe_libraries directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(WIN32)
      kiln_name_for_windows(${target} ${type})
    endif()
    if(KILN_LIB_SUFFIX AND type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      kiln_add_suffix(${target})
    endif()
    if(type MATCHES "^(STATIC|SHARED)_LIBRARY$")
      add_executable(kiln-probe-${target} EXCLUDE_FROM_ALL "${CMAKE_BINARY_DIR}/kiln-probe.cpp")
      target_link_libraries(kiln-probe-${target} PRIVATE ${target})
      kiln_record_public_headers(${target} "${directory}")
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    kiln_probe_libraries("${child}")
  endforeach()
endfunction()

function(kiln_finish)
  # KILN_RENAME lists target=file-name pairs.
  foreach(pair IN LISTS KILN_RENAME)
    if(pair MATCHES "^(.+)=(.+)$")
      if(TARGET ${CMAKE_MATCH_1})
        get_target_property(aliased ${CMAKE_MATCH_1} ALIASED_TARGET)
        if(NOT aliased)
          set_target_properties(${CMAKE_MATCH_1} PROPERTIES OUTPUT_NAME ${CMAKE_MATCH_2})
        endif()
      endif()
    endif()
  endforeach()

  # The projects keep their versions in plain variables, which the File API does not show.
  foreach(variable IN LISTS KILN_VERSION_VARIABLES)
    if(DEFINED ${variable})
      set(KILN_VERSION "${${variable}}" CACHE INTERNAL "")
      break()
    endif()
  endforeach()

  # Upstream's packages repeat these plain variables. To read a cache variable would keep CMake from reporting it as unused.
  get_cmake_property(variables VARIABLES)
  list(FILTER variables INCLUDE REGEX "^GGML_|_BUILD_(NUMBER|COMMIT)$")
  get_cmake_property(cached CACHE_VARIABLES)
  list(REMOVE_ITEM variables ${cached})
  foreach(variable IN LISTS variables)
    if(NOT "${${variable}}" MATCHES "\n")
      set(KILN_PLAIN_${variable} "${${variable}}" CACHE INTERNAL "")
    endif()
  endforeach()

  file(TOUCH "${CMAKE_BINARY_DIR}/kiln-probe.cpp")
  kiln_probe_libraries("${CMAKE_HOME_DIRECTORY}")
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL kiln_finish)
