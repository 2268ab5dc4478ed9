# A reusable workflow that packs the outputs of build.yml, attests them, and attaches them to a release. See
# docs/ci.md. It is not part of build.yml, because GitHub rejects a caller that grants fewer permissions than these.
name: kiln publish

on:
  workflow_call:
    inputs:
      packages:
        description: 'One package per line: the name of a target that this run has built, or "NAME: FLAGS" with flags of kiln package. The bindings and packages of a project file need no line.'
        type: string
        default: ''
      tag:
        description: The tag of the release, which is created if there is none. Without a leading v, it is also the default version.
        type: string
        default: ${{ github.ref_name }}
      attest:
        description: Attest the provenance and the SBOM of each package. A private repository whose plan has no attestations releases without them.
        type: boolean
        default: true
      options:
        description: Flags that come before the function name, such as --base.
        type: string
        default: ''
      runs-on:
        description: The runner label.
        type: string
        default: ubuntu-24.04

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: inputs.packages != ''
    runs-on: ${{ inputs.runs-on }}
    outputs:
      matrix: ${{ steps.packages.outputs.matrix }}
    steps:
      - uses: dagger/dagger-for-github@v8.4.1
        with:
          version: v0.21.11

      - name: Plan the jobs
        id: packages
        env:
          MODULE: github.com/${{ job.workflow_repository }}@${{ job.workflow_sha }}
          PACKAGES: ${{ inputs.packages }}
          TAG: ${{ inputs.tag }}
        run: |
          matrix=$(dagger --progress=plain -m "$MODULE" call matrix \
            --packages "$PACKAGES" --name "${GITHUB_REPOSITORY#*/}" --tag "$TAG")
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  pack:
    name: ${{ matrix.target }} ${{ matrix.flags }}
    needs: plan
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      id-token: write
      attestations: write
    strategy:
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.matrix).packages }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: ${{ matrix.target }}
          path: ${{ runner.temp }}/kiln-built

      - uses: dagger/dagger-for-github@v8.4.1
        with:
          version: v0.21.11

      - name: Pack
        id: package
        env:
          MODULE: github.com/${{ job.workflow_repository }}@${{ job.workflow_sha }}
          OPTIONS: ${{ inputs.options }}
          TARGET: ${{ matrix.target }}
          FLAGS: ${{ matrix.flags }}
        run: |
          work=$RUNNER_TEMP/kiln
          rm -rf "$work"
          mkdir -p "$work/tree" "$work/packages" "$work/sboms" "$work/commits"
          cd "$work"
          tar -xf "$RUNNER_TEMP/kiln-built/$TARGET.tar" -C tree
          xargs -r printf '%s\0' <<<"$OPTIONS" >options
          xargs -r printf '%s\0' <<<"$FLAGS" >flags
          mapfile -d '' options <options
          mapfile -d '' flags <flags
          # The wheels and zips of a build are packages already.
          find tree -maxdepth 1 -type f \( -name '*.whl' -o -name '*.zip' \) -exec cp -t packages {} +
          if [[ -z $(ls packages) ]]; then
            dagger --progress=plain -m "$MODULE" call "${options[@]}" pack --tree tree "${flags[@]}" -o packages
            rm packages/SHA256SUMS
          fi
          cp tree/share/kiln/sbom.cdx.json "sboms/$TARGET.sbom.cdx.json"
          # A line for each source that has a ref: the repository, the ref and the commit.
          awk -F '"' '$2 == "name" { ref = "" } $2 == "repo" { repo = $4 } $2 == "ref" { ref = $4 }
            $2 == "commit" && ref != "" { print repo, ref, $4; ref = "" }' \
            tree/share/kiln/manifest.json >"commits/$TARGET.commits"

      # Only GitHub Enterprise Cloud attests for a private repository, and a workflow cannot ask for the plan.
      - id: provenance
        if: inputs.attest
        continue-on-error: ${{ github.event.repository.private == true }}
        uses: actions/attest-build-provenance@v3
        with:
          subject-path: ${{ runner.temp }}/kiln/packages/*

      - if: steps.provenance.outcome == 'failure'
        run: echo "::warning::The packages are not attested. If this repository's plan has no attestations, set attest to false."

      - if: steps.provenance.outcome == 'success'
        uses: actions/attest-sbom@v3
        with:
          subject-path: ${{ runner.temp }}/kiln/packages/*
          sbom-path: ${{ runner.temp }}/kiln/tree/share/kiln/sbom.cdx.json

      - uses: actions/upload-artifact@v7
        with:
          name: package@${{ strategy.job-index }}
          path: |
            ${{ runner.temp }}/kiln/packages
            ${{ runner.temp }}/kiln/sboms
            ${{ runner.temp }}/kiln/commits
          compression-level: 0
          retention-days: 1
          overwrite: true
          if-no-files-found: error

  # build.yml has packed these, but cannot attest them.
  project:
    if: inputs.attest
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package@project
          merge-multiple: true

      - if: hashFiles('packages/*') != ''
        continue-on-error: ${{ github.event.repository.private == true }}
        uses: actions/attest-build-provenance@v3
        with:
          subject-path: packages/*

  attach:
    needs: [plan, pack, project]
    if: ${{ !cancelled() && !contains(needs.*.result, 'failure') && !contains(needs.*.result, 'cancelled') }}
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package@*
          path: ${{ runner.temp }}/kiln-packages

      - name: Attach the packages to the release
        id: attach
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ inputs.tag }}
        run: |
          if [[ ! -d $RUNNER_TEMP/kiln-packages ]]; then
            echo "there is nothing to publish: list packages here, or add [packages] or [bindings] to the project file" >&2
            exit 1
          fi
          mixed=$(find "$RUNNER_TEMP/kiln-packages" -name '*.commits' -exec cat {} + | sort -u | sed 's/ [^ ]*$//' | uniq -d)
          if [[ -n $mixed ]]; then
            echo "the targets were built from different commits of $mixed: run all jobs again, or build from a project's lock" >&2
            exit 1
          fi
          release=$(mktemp -d "$RUNNER_TEMP/kiln-release-XXXXXX")
          while IFS= read -r -d '' file; do
            copy=$release/${file##*/}
            if [[ -e $copy ]] && ! cmp -s "$file" "$copy"; then
              echo "two packages are named ${file##*/}: give one of them its own --name or --label" >&2
              exit 1
            fi
            cp "$file" "$copy"
          done < <(find "$RUNNER_TEMP/kiln-packages" -type f ! -name '*.commits' -print0)
          cd "$release"
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          if ! gh release view -- "$TAG" >/dev/null 2>&1; then
            # gh uploads to a draft and then publishes it, as an immutable release requires.
            gh release create --verify-tag --generate-notes -- "$TAG" ./*
          elif [[ $(gh release view --json isImmutable --jq .isImmutable -- "$TAG" 2>/dev/null) != true ]]; then
            gh release upload --clobber -- "$TAG" ./*
          elif gh release download --pattern SHA256SUMS --output - -- "$TAG" | cmp -s - SHA256SUMS; then
            echo "the release $TAG already has these packages"
          else
            echo "the release $TAG is published and immutable, so GitHub takes no more files for it:" \
              "push a new tag, and either let this workflow create its release or keep the release a draft until then" >&2
            exit 1
          fi
