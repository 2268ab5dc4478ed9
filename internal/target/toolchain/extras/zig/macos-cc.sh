#!/bin/sh
# zig as a C compiler for macOS; as a C++ compiler under the name macos-c++.
# It is kept from building its own libc++, and links the one of macOS through the stub in MACOS_LIBCXX.
case $0 in *++) set -- "$@" -I"${MACOS_LIBCXX:?}/include/c++/v1" -lc++ ;; esac

# zig records a library as often as it is named, and recent versions of macOS refuse such a binary.
seen='|'
for argument; do
  shift
  case $seen in *"|$argument|"*) continue ;; esac
  case $argument in -l* | *.dylib | -Wl,-rpath,*) seen="$seen$argument|" ;; esac
  case $argument in -lc++) argument=-lmacos-cxx ;; esac
  set -- "$@" "$argument"
done
exec "${0%/*}/zig" cc -target "aarch64-macos.${MACOSX_DEPLOYMENT_TARGET:?}" -mcpu=apple_m1 -g0 -fno-sanitize=undefined -L"$MACOS_LIBCXX/lib" "$@"
