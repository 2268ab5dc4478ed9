# Builds libc++ and libc++abi, and for Linux libunwind, as one static library with hidden symbols. SOURCES is zig's
# directory of libraries, which has none of LLVM's own build files.
cmake_minimum_required(VERSION 3.19)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(runtime C CXX ASM)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-O2 -w -ffunction-sections -fdata-sections -funwind-tables -fvisibility=hidden
  "$<$<COMPILE_LANGUAGE:CXX>:-std=c++23;-fvisibility-inlines-hidden;-fvisibility-global-new-delete=force-hidden>"
  "-ffile-prefix-map=${SOURCES}/=")
add_compile_definitions(NDEBUG)
if(WIN32)
  # GNU ld does not find a weak definition, such as operator new, in a COFF archive.
  add_compile_definitions(_LIBCPP_WEAK=)
endif()

set(cxx ${SOURCES}/libcxx)
file(GLOB sources ${cxx}/src/*.cpp ${cxx}/src/filesystem/*.cpp ${cxx}/src/ryu/*.cpp)
# libc++abi has operator new, and the compiler's runtime has the functions for 128-bit integers.
list(FILTER sources EXCLUDE REGEX "/(new|int128_builtins)\\.cpp$")
if(WIN32)
  file(GLOB windows ${cxx}/src/support/win32/*.cpp)
  # A static tree has this library and not MinGW's, so paths.c is in both.
  list(APPEND sources ${windows} paths.c)

  # std::filesystem::path must agree with paths.c about the encoding of a narrow path.
  set(path ${cxx}/src/filesystem/path.cpp)
  file(READ ${path} text)
  string(REPLACE "WideCharToMultiByte(codepage," "WideCharToMultiByte(CP_UTF8," text "${text}")
  string(REPLACE "&used_default" nullptr text "${text}")
  string(REPLACE "MultiByteToWideChar(codepage," "MultiByteToWideChar(__kiln_code_page(str.data(), str.size()),"
    text "${text}")
  file(WRITE ${CMAKE_BINARY_DIR}/path.cpp "extern \"C\" unsigned __kiln_code_page(const char *, int);\n${text}")
  set_source_files_properties(${CMAKE_BINARY_DIR}/path.cpp PROPERTIES COMPILE_OPTIONS "-iquote${cxx}/src/filesystem")
  list(REMOVE_ITEM sources ${path})
  list(APPEND sources ${CMAKE_BINARY_DIR}/path.cpp)
endif()
add_library(kiln-c++ STATIC ${sources})
target_include_directories(kiln-c++ PRIVATE ${cxx}/src ${cxx}/libc)
target_compile_definitions(kiln-c++ PRIVATE _LIBCPP_BUILDING_LIBRARY LIBCXX_BUILDING_LIBCXXABI
  _LIBCPP_REMOVE_TRANSITIVE_INCLUDES LIBC_NAMESPACE=__llvm_libc_common_utils)

file(GLOB sources ${SOURCES}/libcxxabi/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/cxa_noexception\\.cpp$")
if(WIN32)
  # MinGW-w64 has this function itself.
  list(FILTER sources EXCLUDE REGEX "/cxa_thread_atexit\\.cpp$")
endif()
add_library(abi OBJECT ${sources})
target_include_directories(abi PRIVATE ${cxx}/src ${SOURCES}/libunwind/include)
target_compile_definitions(abi PRIVATE _LIBCXXABI_BUILDING_LIBRARY _LIBCPP_BUILDING_LIBRARY)
target_sources(kiln-c++ PRIVATE $<TARGET_OBJECTS:abi>)

if(NOT WIN32)
  set(unwind ${SOURCES}/libunwind)
  file(GLOB sources ${unwind}/src/libunwind.cpp ${unwind}/src/UnwindLevel1*.c ${unwind}/src/*.S)
  add_library(unwind OBJECT ${sources})
  target_include_directories(unwind PRIVATE ${unwind}/include)
  target_compile_definitions(unwind PRIVATE _LIBUNWIND_HIDE_SYMBOLS _LIBUNWIND_IS_NATIVE_ONLY)
  target_compile_options(unwind PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-fexceptions>" "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
  target_sources(kiln-c++ PRIVATE $<TARGET_OBJECTS:unwind>)
endif()
