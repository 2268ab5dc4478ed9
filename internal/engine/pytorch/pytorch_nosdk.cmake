# TensorPipe links IOKit and CoreFoundation, which only Apple's SDK has, just to read the machine's UUID. It has to stay
# on: without it, `import torch` fails in releases such as 2.6, and torch.distributed lacks its default store.
function(kiln_replace_iokit)
  if(NOT TARGET tensorpipe)
    return()
  endif()
  file(WRITE "${CMAKE_BINARY_DIR}/kiln-iokit/IOKit/IOKitLib.h" [[
#pragma once
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uuid/uuid.h>

#define CFSTR(text) text
#define kIOPlatformUUIDKey "IOPlatformUUID"

namespace {
using io_registry_entry_t = int;
using CFStringRef = char *;
enum { kIOMainPortDefault, kIOMasterPortDefault, kCFAllocatorDefault, kCFStringEncodingMacRoman };

inline io_registry_entry_t IORegistryEntryFromPath(int, const char *) { return 0; }
inline void IOObjectRelease(io_registry_entry_t) {}
inline void CFStringGetCString(CFStringRef from, char *to, size_t size, int) { strlcpy(to, from, size); }
inline void CFRelease(CFStringRef text) { free(text); }

// If the UUID is withheld, a random one makes TensorPipe treat every peer as another machine.
inline CFStringRef IORegistryEntryCreateCFProperty(io_registry_entry_t, const char *, int, int) {
  const timespec limit{5, 0};
  uuid_t id;
  if (gethostuuid(id, &limit) != 0) uuid_generate_random(id);
  uuid_string_t text;
  uuid_unparse_upper(id, text);
  return strdup(text);
}
}
]])
  target_include_directories(tensorpipe PRIVATE "${CMAKE_BINARY_DIR}/kiln-iokit")
endfunction()

set(kiln_libuv "${CMAKE_SOURCE_DIR}/third_party/tensorpipe/third_party/libuv")
if(NOT DEFINED ENV{USE_TENSORPIPE} OR "$ENV{USE_TENSORPIPE}")
  # These are the results of TensorPipe's find_library.
  set(CF "" CACHE FILEPATH "")
  set(IOKIT "" CACHE FILEPATH "")
  cmake_language(DEFER DIRECTORY "${CMAKE_HOME_DIRECTORY}" CALL kiln_replace_iokit)
elseif(EXISTS "${kiln_libuv}/CMakeLists.txt")
  # On macOS gloo needs libuv, which it otherwise takes from TensorPipe.
  set(LIBUV_BUILD_SHARED OFF CACHE BOOL "")
  add_subdirectory("${kiln_libuv}" "${CMAKE_BINARY_DIR}/kiln-libuv" EXCLUDE_FROM_ALL)
  set_target_properties(uv_a PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
