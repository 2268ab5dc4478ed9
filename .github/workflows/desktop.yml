# Cross-builds upstream ggml on Linux, and runs the outputs on the systems that they are for.
name: desktop

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    uses: ./.github/workflows/build.yml
    with:
      targets: |
        windows-static: build-ggml --platform windows/amd64 --programs test-quantize-fns
        windows-shared: build-ggml --platform windows/amd64 --programs test-quantize-fns --shared
        arm-mac: build-ggml --platform darwin/arm64 --programs test-quantize-fns
        intel-mac: build-ggml --platform darwin/amd64 --programs test-quantize-fns
        universal-static: build-ggml --platform darwin/universal --programs test-quantize-fns
        universal-shared: build-ggml --platform darwin/universal --programs test-quantize-fns --shared
        universal-split: build-ggml --platform darwin/universal --programs test-quantize-fns --shared --debug-info split

  run:
    name: ${{ matrix.target }} on ${{ matrix.runner }}
    needs: build
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: windows-static, runner: windows-2025 }
          - { target: windows-shared, runner: windows-2025 }
          - { target: arm-mac, runner: macos-15 }
          - { target: intel-mac, runner: macos-15-intel }
          - { target: universal-static, runner: macos-15 }
          - { target: universal-static, runner: macos-15-intel }
          - { target: universal-shared, runner: macos-15 }
          - { target: universal-shared, runner: macos-15-intel }
          - { target: universal-split, runner: macos-15-intel }
          # This image has macOS 27, whose dyld is stricter about stripped files.
          - { target: universal-split, runner: xcode-27 }
          - { target: arm-mac, runner: xcode-27 }
          # Under Rosetta.
          - { target: intel-mac, runner: macos-26, arch: x86_64 }
    env:
      TARGET: ${{ matrix.target }}
      CMAKE_OSX_ARCHITECTURES: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/download-artifact@v8
        with:
          name: ${{ matrix.target }}

      - name: Run ggml's test
        run: |
          mkdir tree
          tar -xf "$TARGET.tar" -C tree
          tree/bin/test-quantize-fns

      # The runner's own compiler is MSVC on Windows, which cannot link the static libraries.
      - name: Link and run a program with the runner's compiler
        if: matrix.target != 'windows-static'
        run: |
          cmake -S examples/bindings/cmake -B build -DCMAKE_PREFIX_PATH="$GITHUB_WORKSPACE/tree" \
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE="$GITHUB_WORKSPACE/tree/bin"
          cmake --build build --config Release
          tree/bin/square | grep '^1 4 9'
