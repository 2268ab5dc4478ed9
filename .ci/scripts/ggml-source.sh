#!/usr/bin/env bash
# Unpacks a release of ggml from Debian's source packages, and prints its folder.
# Usage: ggml-source.sh VERSION PARENT
set -euo pipefail

version=$1
folder=$2/ggml-$version

case $version in
  1.1.1) sha256=24097461b3021a628c4dd31a21a78b9f2483e0ee671e44a6c29629b777132450 ;;
  0.17.0) sha256=a604cfa853b3540bd530e9434c5c8806d2fd831ab31d9d55c33b7ad196e9de31 ;;
  *)
    echo "no hash is known for ggml $version: choose 1.1.1 or 0.17.0" >&2
    exit 2
    ;;
esac

"$(dirname "$0")/debian-source.sh" "g/ggml/ggml_$version.orig.tar.gz" "$sha256" "$folder"
echo "$folder"
