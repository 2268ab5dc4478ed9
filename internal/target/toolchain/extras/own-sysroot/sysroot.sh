#!/bin/sh
# Usage: sysroot.sh PREFIX TRIPLE JOBS. Run it in a scratch copy of its directory.
# Makes the clang in PREFIX a cross compiler for TRIPLE: builds PREFIX/TRIPLE, with a C library and libc++, and adds
# bin/TRIPLE-clang with its configuration file.
set -eu
prefix=$1 triple=$2 jobs=$3
arch=${triple%%-*}
sysroot=$prefix/$triple
zig=$prefix/lib/zig
config=$prefix/bin/$triple.cfg

licence() {
  mkdir -p "$sysroot/licenses/$1"
  cp "$2" "$sysroot/licenses/$1/"
}

# conda-forge has MinGW-w64 ready-made. Its libgcc is the unwinder that every MinGW compiler links.
mingw() {
  cp -R "$prefix/x86_64-w64-mingw32/sysroot/usr/include/." "$sysroot/include"
  cp -R "$prefix/x86_64-w64-mingw32/sysroot/usr/lib/." "$sysroot/lib"
  # lld would export the symbols of libgcc_eh.a from every DLL, but never those of libgcc.a.
  llvm-ar qcsLD libgcc.a "$prefix"/lib/gcc/x86_64-w64-mingw32/*/libgcc.a \
    "$prefix"/lib/gcc/x86_64-w64-mingw32/*/libgcc_eh.a
  llvm-objcopy --strip-debug libgcc.a "$sysroot/lib/libgcc.a"
  llvm-ar qcsD "$sysroot/lib/libgcc_eh.a"
  # The default is Windows 8.1, which cpp-httplib refuses.
  sed -i 's/^#define _WIN32_WINNT .*/#define _WIN32_WINNT 0x0A00/' "$sysroot/include/_mingw.h"
  # clang's header for 3DNow! has only a warning, which would repeat for each file.
  sed -i '/#include <mm3dnow.h>/d' "$sysroot/include/intrin.h"
  # -lpthread must not make a program need a DLL.
  rm -f "$sysroot"/lib/lib*pthread.dll.a
  ln -s llvm-windres "$prefix/bin/$triple-windres"
  licence mingw-w64 "$prefix"/share/kiln-licences/mingw-w64-*-headers-git/COPYING.MinGW-w64/*

  # The new names keep paths.c from replacing these functions for code that another compiler builds.
  sed -i -E 's/^ *(WINBASEAPI )?(.* (fopen|CreateFileA|GetFileAttributesA) ?\([^)]*\))/\2 __asm__("__kiln_\3")/' \
    "$sysroot/include/stdio.h" "$sysroot/include/fileapi.h"
  "$triple-clang" -O2 -fvisibility=hidden -c paths.c program.s manifest.s
  llvm-ar rsD "$sysroot/lib/libmingwex.a" paths.o
  llvm-ar qcsD "$sysroot/lib/libkiln-program.a" program.o
  cp manifest.o "$sysroot/lib/kiln-manifest.o"

  # Vulkan's loader exports each function that has no vendor's suffix.
  {
    echo EXPORTS
    sed -n 's/^VKAPI_ATTR .* VKAPI_CALL \(vk[A-Za-z0-9]*\)(.*/\1/p' "$prefix/include/vulkan/vulkan_core.h" |
      grep -v '[A-Z][A-Z]$'
  } >vulkan.def
  llvm-dlltool -m i386:x86-64 -D vulkan-1.dll -d vulkan.def -l "$sysroot/lib/libvulkan-1.a"
  cat >>"$config" <<'END'
--rtlib=libgcc
-static-libgcc
-Wl,--no-insert-timestamp
-Wl,-lkiln-program
# lld gives each thread 1 MiB of stack. This is the usual size with glibc.
-Wl,--stack,8388608
END
}

# Prints the path of a file that zig linked into the program. zig's cache has other files of the same name.
linked() {
  grep -e '-o main ' links | tr ' ' '\n' | grep -m 1 "/$1\$"
}

# zig compiles its copy of musl when it links a program, and leaves the results in its cache.
musl() {
  case $arch in x86_64) kernel=x86 ;; *) kernel=$arch ;; esac
  for headers in any-linux-any "$kernel-linux-any" generic-musl "$arch-linux-musl"; do
    cp -R "$zig/libc/include/$headers/." "$sysroot/include"
  done
  # On Linux, clang looks for libc++'s headers only under usr.
  mkdir "$sysroot/usr"
  ln -s ../include "$sysroot/usr/include"
  echo 'int main(void) { return 0; }' >main.c
  export ZIG_LIB_DIR="$zig" ZIG_GLOBAL_CACHE_DIR="$PWD/zig" ZIG_LOCAL_CACHE_DIR="$PWD/zig" ZIG_VERBOSE_LINK=1
  compiler=$(echo "$prefix"/bin/*-zig)
  for kind in -static -dynamic; do
    "$compiler" cc -target "$arch-linux-musl" -O2 -s -fPIE -pie "$kind" main.c -o main 2>>links ||
      { cat links >&2 && exit 1; }
  done
  cp "$(linked rcrt1.o)" "$(linked Scrt1.o)" "$(linked libc.so)" "$sysroot/lib"
  cp "$sysroot/lib/Scrt1.o" "$sysroot/lib/crt1.o"

  # zig has replaced some of musl's functions, such as memcpy, with its own. Its library also repeats functions that
  # musl still has, and those copies must not win.
  llvm-nm --extern-only --defined-only --just-symbol-name --quiet "$(linked libc.a)" |
    grep -v -e : -e '^$' >musl-symbols
  llvm-objcopy --localize-symbols=musl-symbols "$(linked libcompiler_rt.a)" replaced.a
  llvm-ar qcsLD "$sysroot/lib/libc.a" "$(linked libc.a)" "$(linked libzigc.a)" replaced.a

  # clang and projects name these files, whose content is in libc.
  for name in crti crtn; do
    clang --target="$triple" -c -x c /dev/null -o "$sysroot/lib/$name.o"
  done
  for name in m pthread dl rt util; do
    llvm-ar qcsD "$sysroot/lib/lib$name.a"
  done
  licence musl "$zig/libc/musl/COPYRIGHT"
  cp -R "$prefix/share/kiln-licences/zig_impl_linux-64" "$sysroot/licenses/zig"
  cat >>"$config" <<'END'
--gcc-toolchain=<CFGDIR>/none
--rtlib=compiler-rt
--unwindlib=libunwind
-Wl,--build-id
# musl gives a thread 128 KiB of stack, unless the program asks for more. This is the usual size with glibc.
-Wl,-z,stack-size=8388608
# A shared library's templates must use that library's own copy of libc++.
-Wl,-Bsymbolic
END
}

mkdir -p "$sysroot/include/c++/v1" "$sysroot/lib" "$sysroot/licenses"
ln -s clang "$prefix/bin/$triple-clang"
ln -s clang "$prefix/bin/$triple-clang++"
printf '%s\n' "--sysroot=<CFGDIR>/../$triple" -stdlib=libc++ -fuse-ld=lld >"$config"
case $triple in
  *-windows-*) system=Windows && mingw ;;
  *) system=Linux && musl ;;
esac

cxx=$sysroot/include/c++/v1
cp -R "$zig/libcxx/include/." "$zig/libcxxabi/include/." "$cxx"
# zig's headers leave the configuration to the command line. Any of these headers can be the first that a file includes.
cp config_site.h "$cxx/__config_site"
for header in __config __configuration/abi.h __configuration/compiler.h __configuration/language.h \
  __configuration/platform.h __cxxabi_config.h; do
  sed -i '1i #include <__config_site>' "$cxx/$header"
done
licence libc++ "$zig/libcxx/LICENSE.TXT"

cmake -S . -B build -G Ninja -DCMAKE_SYSTEM_NAME="$system" -DCMAKE_SYSTEM_PROCESSOR="$arch" -DSOURCES="$zig" \
  -DCMAKE_C_COMPILER="$triple-clang" -DCMAKE_CXX_COMPILER="$triple-clang++" >&2
ninja -C build -j "$jobs" >&2
cp build/libkiln-c++.a "$sysroot/lib"
ln -s libkiln-c++.a "$sysroot/lib/libc++.a"
if [ "$system" = Linux ]; then
  ln -s libkiln-c++.a "$sysroot/lib/libunwind.a"
fi
