#!/bin/sh
# clang as a C compiler for macOS; as a C++ compiler under the name macos-c++. It links with ld64.lld.
# The system's libraries come from MACOS_LIBC and MACOS_LIBCXX if those are set, and else from the SDK in SDKROOT.
case $0 in
  *++) driver=clang++ ;;
  *) driver=clang ;;
esac
set -- --end-no-unused-arguments "$@"
if [ -n "${MACOS_LIBC:-}" ]; then
  set -- -isysroot "$MACOS_LIBC/sysroot" -stdlib++-isystem "${MACOS_LIBCXX:?}/include/c++/v1" -L"$MACOS_LIBCXX/stubs" "$@"
fi
exec "${0%/*}/$driver" --target=arm64-apple-darwin --start-no-unused-arguments -fuse-ld=lld "$@"
