#!/usr/bin/env bash
# Prints the URL of the Debian mirror that the machine is set up with.
set -euo pipefail

mirror=${DEBIAN_MIRROR:-$(apt-get update --print-uris | sed -n "s|^'\(.*/debian\)/dists/.*|\1|p" | sed -n 1p)}
if [[ -z $mirror ]]; then
  echo "apt is not set up with a Debian mirror: set DEBIAN_MIRROR to the URL of one" >&2
  exit 1
fi
echo "$mirror"
