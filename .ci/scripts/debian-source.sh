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

mkdir -p "$(dirname "$folder")"
temp=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$temp"' EXIT

# download_from takes the script that prints an archive's URL.
download_from() {
  local url
  url=$("$(dirname "$0")/$1") || return
  rm -f "$temp"/archive*
  /usr/lib/apt/apt-helper -o APT::Sandbox::User=root -o Acquire::Retries=4 download-file \
    "$url/pool/main/$archive" "$temp/archive" "SHA256:$sha256" >&2
}
# A mirror drops a version once it is superseded, and Ubuntu has no mirror of Debian.
if ! download_from debian-mirror.sh; then
  echo "trying Debian's snapshot archive for $archive" >&2
  download_from debian-snapshot.sh
fi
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
