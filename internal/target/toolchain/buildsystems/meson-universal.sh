#!/bin/sh
echo "Meson builds for one processor: build for darwin/arm64 and for darwin/amd64, and join the results with lipo" >&2
exit 1
