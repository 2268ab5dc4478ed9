#!/usr/bin/env bash
# Usage: release-binaries.sh TAG OWNER/REPOSITORY DIR [PLATFORM...]
# Writes DIR/kiln-OS-ARCH.tar.gz for each platform, and DIR/SHA256SUMS. The same Go gives the same bytes.
set -euo pipefail
tag=$1 repository=$2
mkdir -p "$3"
out=$(realpath "$3")
platforms=("${@:4}")
if ((${#platforms[@]} == 0)); then
  platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
fi
cd "$(dirname "$0")/../.."

version=$(go run ./cmd/kiln version)
if [[ $tag != "v$version" ]]; then
  echo "the tag is $tag, but this is kiln $version: change version.Number, or the tag" >&2
  exit 1
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp LICENSE "$stage"
for platform in "${platforms[@]}"; do
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -buildvcs=false -o "$stage/kiln" \
    -ldflags "-s -w -X dagger/kiln/internal/sys/version.Repository=$repository" ./cmd/kiln
  tar -C "$stage" --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w --mtime=1980-01-02Z -c LICENSE kiln |
    gzip -n >"$out/kiln-${platform/\//-}.tar.gz"
done
cd "$out"
sha256sum kiln-*.tar.gz >SHA256SUMS
