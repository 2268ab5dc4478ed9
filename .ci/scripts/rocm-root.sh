#!/usr/bin/env bash
# Installs Debian's ROCm, which only its testing release has in a recent version, into a root folder of its own.
# Usage: rocm-root.sh FOLDER
set -euo pipefail

folder=$1
packages=(hipcc libamdhip64-dev libhipblas-dev librocblas-dev rocm-cmake libnuma-dev libopenmpi-dev
  g++ cmake ninja-build ccache pkg-config git ca-certificates)
as_root=()
if ((EUID != 0)); then
  as_root=(sudo)
fi

if [[ ! -d $folder ]]; then
  mirror=$("$(dirname "$0")/debian-mirror.sh")
  # A mirror that is a snapshot has an index past its date. Its signature is still checked.
  "${as_root[@]}" rm -rf "$folder.part"
  "${as_root[@]}" mmdebstrap --variant=apt --include="${packages[*]}" --aptopt='Acquire::Check-Valid-Until "false"' \
    forky "$folder.part" "$mirror"
  mv -T "$folder.part" "$folder"
fi

# A root that was made from a shorter list gets the rest.
if ! dpkg-query --admindir="$folder/var/lib/dpkg" -W "${packages[@]}" >/dev/null 2>&1; then
  "${as_root[@]}" chroot "$folder" apt-get update -qq
  "${as_root[@]}" chroot "$folder" apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi
