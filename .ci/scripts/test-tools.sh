#!/usr/bin/env bash
# Installs the distribution's tools that the tests build consumers with, and any packages
# named as arguments, unless they are there. --bindings, as the first argument, adds the
# tools for examples/bindings.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
  echo "micromamba is not on PATH: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
  exit 1
fi

if [[ ${1-} == --bindings ]]; then
  shift
  # These programs often come from outside dpkg, such as from rustup or nvm. Each package has its program's name.
  for program in meson cargo python3; do
    if ! command -v "$program" >/dev/null; then
      set -- "$@" "$program"
    fi
  done
  command -v npm >/dev/null || set -- "$@" npm
  if ! command -v node >/dev/null; then
    set -- "$@" nodejs libnode-dev
  elif [[ ! -f $(node -p 'path.resolve(process.execPath, "../../include/node/node_api.h")') ]]; then
    set -- "$@" libnode-dev
  fi
fi

missing=()
for package in g++ binutils cmake ninja-build ccache pkg-config git libssl-dev libopenblas-dev g++-aarch64-linux-gnu qemu-user \
  redis-server "$@"; do
  if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
    missing+=("$package")
  fi
done
if ((${#missing[@]} == 0)); then
  exit 0
fi

as_root=()
if ((EUID != 0)); then
  as_root=(sudo)
fi
echo "installing ${missing[*]}" >&2
# One unreachable third-party source fails the update, but not the install.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
