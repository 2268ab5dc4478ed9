#!/usr/bin/env bash
# Prints a build of every engine, as the targets of .github/workflows/build.yml.
# Usage: upstream-targets.sh pinned|newest
set -euo pipefail

refs=${1:-}
if [[ $refs != pinned && $refs != newest ]]; then
  echo "choose pinned, for kiln's default refs, or newest, for each engine's highest release tag" >&2
  exit 2
fi

# Prints the flag that chooses the highest tag of a repository that matches a pattern.
ref() {
  local repository=$1 pattern=$2 tag
  if [[ $refs == newest ]]; then
    tag=$(git ls-remote --tags --refs "https://github.com/$repository" | sed 's|.*refs/tags/||' | grep -xE "$pattern" | sort -V | tail -n 1) || {
      echo "found no tag like $pattern in $repository" >&2
      return 1
    }
    echo " --ref $tag"
  fi
}

version='[0-9]+\.[0-9]+\.[0-9]+'
ggml=$(ref ggml-org/ggml "v$version")
llama=$(ref ggml-org/llama.cpp "b[0-9]+|v$version")
whisper=$(ref ggml-org/whisper.cpp "v$version")
sd=$(ref leejet/stable-diffusion.cpp 'master-[0-9]+-[0-9a-f]+')
rocshmem=$(ref ROCm/rocm-systems 'therock-[0-9.]+')
sglang=$(ref sgl-project/sglang "v$version(\.post[0-9]+)?")
pytorch=$(ref pytorch/pytorch "v$version")

cat <<END
$refs-ggml: build-ggml$ggml
$refs-llama: build-llama --server --programs llama-cli,llama-server$llama
$refs-llama-cuda: build-llama --cuda --gpu-archs 86$llama
$refs-whisper: build-whisper --programs whisper-cli$whisper
$refs-stable-diffusion: build-stable-diffusion --programs sd-cli$sd
$refs-stack: build-stack${llama/--/--llama-}${whisper/--/--whisper-}${sd/--/--sd-}
$refs-rocshmem: build-rocshmem$rocshmem
$refs-sglang: build-sglang$sglang
$refs-pytorch: build-pytorch$pytorch
END
