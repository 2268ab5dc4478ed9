# Publishes kiln's own command line for a tag such as v1.0.0.
name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  release:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false

      - name: Build
        run: .ci/scripts/release-binaries.sh "$GITHUB_REF_NAME" "$GITHUB_REPOSITORY" "$RUNNER_TEMP/dist"

      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: ${{ runner.temp }}/dist/SHA256SUMS

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create --verify-tag --generate-notes -- "$GITHUB_REF_NAME" "$RUNNER_TEMP"/dist/* kiln.schema.json
