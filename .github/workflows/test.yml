name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.suite }}
    runs-on: ubuntu-24.04
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        suite: [checks, dagger]
    env:
      # A fork's pull request gets no variables. The tests' sources then come from Debian's snapshot archive.
      DEBIAN_MIRROR: ${{ vars.DEBIAN_MIRROR }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
      - name: Allow the tests their user namespaces, port 80 and disk space
        run: |
          echo "$RUNNER_TEMP/micromamba" >>"$GITHUB_PATH"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 net.ipv4.ip_unprivileged_port_start=80
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache/CodeQL

      - if: matrix.suite == 'checks'
        run: .ci/run

      - if: matrix.suite == 'dagger'
        uses: dagger/dagger-for-github@v8.4.1
        with:
          version: v0.21.11
      - if: matrix.suite == 'dagger'
        run: make test-dagger
