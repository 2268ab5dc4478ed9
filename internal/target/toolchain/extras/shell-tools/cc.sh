#!/bin/sh
# The toolchain's GCC under the name cc or c++. It does not run $CC, which a Makefile can set to this script.
exec "x86_64-conda-linux-gnu-${0##*/}" "$@"
