#!/usr/bin/env bash
# Unpacks the libraries that the engines vendor, from Debian's source packages, for the rough fixtures.
# Usage: vendored-sources.sh PARENT
set -euo pipefail

while read -r name archive sha256; do
  "$(dirname "$0")/debian-source.sh" "$archive" "$sha256" "$1/$name" </dev/null
done <<END
cpp-httplib-0.41.0 c/cpp-httplib/cpp-httplib_0.41.0+ds.orig.tar.xz 7acb492bffdd95165677d22145c2c4890e6432c5ef53d0f781defe8dec48f567
json-3.11.3 n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
miniaudio-0.11.22 m/miniaudio/miniaudio_0.11.22+dfsg.orig.tar.gz c16866ce5071744f60874f9b0e0c2dbee2dfea96ac2c43a06a02cd1df23a019c
stb-20241109 libs/libstb/libstb_0.0~git20241109.5c20573+ds.orig.tar.xz a3a5820445a7dd063516bb542a5cd54ced8efc9c5a30bfbaae1bab6dec2c1a74
libwebp-1.5.0 libw/libwebp/libwebp_1.5.0.orig.tar.gz 7d6fab70cf844bf6769077bd5d7a74893f8ffd4dfb42861745750c63c2a5c92c
libwebm-1.0.0.31 libw/libwebm/libwebm_1.0.0.31.orig.tar.xz 0a2597bb7c6ee10bd53f40ac16de10368b97cb7bb50acf9543c9d6a84aa9babe
END
