# Replace OWNER/kiln with kiln's repository, and main with the release that you want to pin.
name: kiln

on: [push, pull_request]

permissions:
  contents: read

jobs:
  build:
    uses: OWNER/kiln/.github/workflows/build.yml@main
    with:
      project: kiln.toml
      shards: |
        cuda: 8

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: build
    uses: OWNER/kiln/.github/workflows/publish.yml@main
    permissions:
      contents: write
      id-token: write
      attestations: write
