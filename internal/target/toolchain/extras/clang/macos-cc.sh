#!/bin/sh
# clang as a C compiler for macOS; as a C++ compiler under the name macos-c++. It links with ld64.lld.
# It builds for the processors in MACOS_ARCHS, unless an argument names a processor.
# The system's libraries come from MACOS_LIBC and MACOS_LIBCXX if those are set, and else from the SDK in SDKROOT.
case $0 in
  *++) driver=clang++ ;;
  *) driver=clang ;;
esac
case " $* " in
  *" -arch "*) ;;
  *) for arch in ${MACOS_ARCHS:-}; do set -- -arch "$arch" "$@"; done ;;
esac
# -w, with which projects compile vendored code, would also silence the check of the minimum version.
case " $* " in
  *" -w "*)
    previous=
    for argument; do
      shift
      if [ "$argument" != -w ] || [ "$previous" = -Xlinker ]; then set -- "$@" "$argument"; fi
      previous=$argument
    done
    set -- "$@" -Wno-everything @CHECK_AVAILABILITY@
    ;;
esac
set -- @CHECK_AVAILABILITY@ --end-no-unused-arguments "$@"
if [ -n "${MACOS_LIBC:-}" ]; then
  set -- -isysroot "$MACOS_LIBC/sysroot" -stdlib++-isystem "${MACOS_LIBCXX:?}/include/c++/v1" -L"$MACOS_LIBCXX/stubs" "$@"
fi
exec "${0%/*}/$driver" --target=@ARCH@-apple-darwin --start-no-unused-arguments -fuse-ld=lld "$@"
