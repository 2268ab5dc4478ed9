#!/usr/bin/env bash
# Unpacks an archive of a Debian source package, or a binary package, into FOLDER, unless FOLDER exists.
# Usage: debian-source.sh PATH_IN_POOL SHA256 FOLDER
set -euo pipefail

archive=$1
sha256=$2
folder=$3
if [[ -d $folder ]]; then
  exit 0
fi

mirror=$("$(dirname "$0")/debian-mirror.sh")
mkdir -p "$(dirname "$folder")"
temp=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$temp"' EXIT
/usr/lib/apt/apt-helper -o APT::Sandbox::User=root -o Acquire::Retries=4 download-file \
  "$mirror/pool/main/$archive" "$temp/archive" "SHA256:$sha256" >&2
mkdir "$temp/source"
case $archive in
  *.deb) dpkg-deb --extract "$temp/archive" "$temp/source" ;;
  *) tar -xf "$temp/archive" -C "$temp/source" --no-same-owner ;;
esac
# Most source archives, but not all, have everything in one directory.
top=("$temp/source"/*)
if [[ $archive == *.deb ]] || ((${#top[@]} > 1)); then
  top=("$temp/source")
fi
mv -T "${top[0]}" "$folder"
