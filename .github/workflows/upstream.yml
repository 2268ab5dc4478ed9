# Builds every engine from its upstream repository. A push to main builds the refs that kiln pins.
# A weekly run builds the newest releases.
name: upstream

on:
  push:
    branches: [main]
  schedule:
    - cron: 17 3 * * 1
  workflow_dispatch:
    inputs:
      newest:
        description: Build the newest releases instead of the pinned refs.
        type: boolean

permissions:
  contents: read

concurrency: upstream-${{ github.event_name }}

jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      targets: ${{ steps.list.outputs.targets }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: list
        shell: bash
        env:
          REFS: ${{ (github.event_name == 'schedule' || inputs.newest) && 'newest' || 'pinned' }}
        run: |
          targets=$(.ci/scripts/upstream-targets.sh "$REFS")
          printf 'targets<<END\n%s\nEND\n' "$targets" >>"$GITHUB_OUTPUT"

  build:
    needs: list
    uses: ./.github/workflows/build.yml
    with:
      targets: ${{ needs.list.outputs.targets }}
      runs-on: ${{ vars.UPSTREAM_RUNNER || 'ubuntu-24.04' }}
