#!/bin/sh
# LLVM's lipo under Xcode's name. It renames its output into place, which for root would replace /dev/null with a file.
# Go and many configure scripts compile to /dev/null.
case " $* " in
  *" -output /dev/null "* | *" -o /dev/null "*) exit 0 ;;
esac
exec "${0%/*}/llvm-lipo" "$@"
