#!/bin/sh
# The builder's compiler, under the name that this script is called by. The builder may lack this GCC's libstdc++.
exec "${0%/*}/../bin/x86_64-conda-linux-gnu-${0##*/}" -static-libstdc++ -static-libgcc -pthread "$@"
