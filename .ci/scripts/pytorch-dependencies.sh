#!/usr/bin/env bash
# Installs what PyTorch and its tests import, for Debian 12's Python. The packages that Debian 12 lacks or has in too
# old a version come from Debian 13. They are pure Python, and each is unpacked into its own directory under PARENT.
# Usage: pytorch-dependencies.sh PARENT
set -euo pipefail

scripts=$(dirname "$0")
"$scripts/test-tools.sh" python3.11 python3-{pip,filelock,fsspec,hypothesis,jinja2,networkx,numpy,packaging,psutil,yaml}

while read -r archive sha256; do
  "$scripts/debian-source.sh" "$archive" "$sha256" "$1/$(basename "$archive" .deb)" </dev/null
done <<END
m/mpmath/python3-mpmath_1.3.0-1_all.deb 36596f8992df86d1acada0b5d3e64307449ca13326090fb8d6423e8f8d6d9e60
p/python-expecttest/python3-expecttest_0.3.0-1_all.deb 185e2753c8076b1f9c87998625716689dce5a850fa7f015b2de1ab09716dcde0
p/python-typing-extensions/python3-typing-extensions_4.13.2-1_all.deb b67662f211c35c17c74a0725bc7c8ffc3b126c650e2a2525593adee06f2bbf69
s/sympy/python3-sympy_1.13.3-5_all.deb 62fef103cd6b536e1c49808f0a6ac2aeb2c951e355cec3d461425ae1551d5f8b
END
