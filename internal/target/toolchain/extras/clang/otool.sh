#!/bin/sh
# LLVM's otool under Xcode's name. It lacks -m, which only says that a name is no member of an archive.
for argument; do
  shift
  [ "$argument" = -m ] || set -- "$@" "$argument"
done
exec "${0%/*}/llvm-otool" "$@"
