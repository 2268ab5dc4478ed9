# A reusable workflow that builds a matrix of targets. See docs/ci.md.
# Inputs reach the scripts through environment variables, and no shell expands them. `kiln matrix` plans the jobs.
name: kiln

on:
  workflow_call:
    inputs:
      targets:
        description: 'One build per line, such as "cuda: build-llama --cuda". Paths are relative to the calling repository.'
        type: string
        default: ''
      project:
        description: The path of a project file, such as kiln.toml, whose targets to build instead. Its lock must be up to date.
        type: string
        default: ''
      shards:
        description: 'One target per line, such as "cuda: 16". A long build of that target is spread over that many runners.'
        type: string
        default: ''
      options:
        description: Flags that come before the function name, such as --base or --ccache-remote.
        type: string
        default: ''
      cache:
        description: Save the compiled objects in the GitHub Actions cache.
        type: boolean
        default: true
      runs-on:
        description: The runner label.
        type: string
        default: ubuntu-24.04
      engine:
        description: The address of a remote Dagger engine. {name} is replaced with the target's name, and {shard} with the shard's number.
        type: string
        default: ''
      minutes:
        description: The time limit for a build. After a timeout, the compiled objects are saved for the next run. GitHub's own runners allow at most 330.
        type: number
        default: 330
    outputs:
      targets:
        description: The names of the targets, one per line.
        value: ${{ fromJSON(jobs.plan.outputs.matrix).names }}
    secrets:
      ccache-credentials:
        description: Credentials for --ccache-remote.
      git-credentials:
        description: Credentials for private repositories and package indexes.

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - &project
        if: inputs.project != ''
        uses: actions/checkout@v6
        with:
          persist-credentials: false

      # Use this action only to install Dagger. If given a call, the action would paste the arguments into a shell script.
      - &dagger
        uses: dagger/dagger-for-github@v8.4.1
        with:
          version: v0.21.11

      - &plan
        name: Plan the jobs
        id: plan
        env:
          MODULE: github.com/${{ job.workflow_repository }}@${{ job.workflow_sha }}
          ENGINE: ${{ inputs.engine }}
          PROJECT: ${{ inputs.project }}
          TARGETS: ${{ inputs.targets }}
          SHARDS: ${{ inputs.shards }}
        run: |
          if [[ -n $ENGINE ]]; then
            # Each listed target has an engine, so the first one's plans too.
            first=$(sed -n 's/^[[:space:]]*\([[:alnum:]._-]*\)[[:space:]]*:.*/\1/p; T; q' <<<"$TARGETS")
            engine=${ENGINE//'{name}'/${first:-plan}}
            export _EXPERIMENTAL_DAGGER_RUNNER_HOST=${engine//'{shard}'/1}
          fi
          mkdir -p "$RUNNER_TEMP/kiln-estimates"
          matrix=$(dagger --progress=plain -m "$MODULE" call matrix ${PROJECT:+--project . --file "$PROJECT"} \
            --targets "$TARGETS" --shards "$SHARDS" --estimates "$RUNNER_TEMP/kiln-estimates")
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  build:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).whole[0]
    runs-on: ${{ inputs.runs-on }}
    # A cancelled job saves nothing. The default is 360 minutes, and a self-hosted runner allows five days.
    timeout-minutes: &job-minutes ${{ inputs.minutes > 330 && 7200 || 360 }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.matrix).whole }}
    env: &target
      NAME: ${{ matrix.name }}
      BUILD: ${{ matrix.build }}
      CALL: ${{ matrix.call }}
      DIR: ${{ matrix.dir }}
      SHARD: ${{ matrix.shard }}
    steps: &build
      - &checkout
        uses: actions/checkout@v6
        with:
          submodules: recursive
          persist-credentials: false

      - *dagger

      - &room
        name: Make room for the toolchains
        if: runner.environment == 'github-hosted'
        # The removal is slow, so it runs while the engine starts.
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache/CodeQL &>/dev/null &

      # With less than 20% of the disk free, the engine would prune the compiled objects before they are exported.
      - &collector
        name: Turn off the engine's garbage collector
        id: collector
        if: runner.environment == 'github-hosted'
        run: |
          config=${XDG_CONFIG_HOME:-$HOME/.config}/dagger
          mkdir -p "$config"
          echo '{"gc": {"enabled": false}}' >"$config/engine.json"

      - &setup
        name: Set up kiln
        id: setup
        env:
          MODULE: github.com/${{ job.workflow_repository }}@${{ job.workflow_sha }}
          OPTIONS: ${{ inputs.options }}
          ENGINE: ${{ inputs.engine }}
          MINUTES: ${{ inputs.minutes }}
          READ_ONLY: ${{ startsWith(github.event_name, 'pull_request') }}
          CCACHE_LOGIN: ${{ secrets.ccache-credentials != '' }}
          GIT_LOGIN: ${{ secrets.git-credentials != '' }}
        run: |
          work=$RUNNER_TEMP/kiln
          rm -rf "$work"
          mkdir -p "$work/bin" "$work/objects" "$work/shards"
          xargs -r printf '%s\0' <<<"$OPTIONS" >"$work/options"
          mapfile -d '' options <"$work/options"
          if [[ $READ_ONLY == true ]]; then
            options+=(--ccache-read-only)
          fi
          # Only the steps that build receive the secrets.
          logins=()
          if [[ $CCACHE_LOGIN == true ]]; then
            logins+=(--ccache-credentials env://KILN_CCACHE_CREDENTIALS)
          fi
          if [[ $GIT_LOGIN == true ]]; then
            logins+=(--git-credentials env://KILN_GIT_CREDENTIALS)
          fi
          call=(dagger --progress=plain -m "$MODULE" call "${options[@]}")
          if [[ -n $ENGINE ]]; then
            engine=${ENGINE//'{name}'/$NAME}
            call=(env "_EXPERIMENTAL_DAGGER_RUNNER_HOST=${engine//'{shard}'/${SHARD:-1}}" "${call[@]}")
          fi
          printf '#!/usr/bin/env bash\nexec %s "$@"\n' "${call[*]@Q}" >"$work/bin/kiln-call"
          if [[ $RUNNER_ENVIRONMENT == github-hosted ]] && ((${MINUTES%.*} > 330)); then
            echo "::notice::GitHub cancels this job after 360 minutes, so the build stops after 330, to save its objects"
            MINUTES=330
          fi
          # A step's own timeout-minutes cannot exceed 360. kiln has quoted CALL for a shell.
          limit=(timeout --verbose --signal=INT --kill-after=1m "${MINUTES:-0}m")
          printf '#!/usr/bin/env bash\nexec %s kiln-call %s %s "$@"\n' "${limit[*]@Q}" "${logins[*]@Q}" "$CALL" >"$work/bin/kiln-build"
          chmod +x "$work"/bin/*
          echo "$work/bin" >>"$GITHUB_PATH"

      - &key
        name: Ask for the cache's key
        id: key
        if: inputs.cache
        run: |
          key=$(kiln-call cache key --build "$BUILD")
          echo "prefix=$key-$NAME--" >>"$GITHUB_OUTPUT"

      - &restore
        id: restore
        if: inputs.cache
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/kiln/objects
          key: ${{ steps.key.outputs.prefix }}
          restore-keys: ${{ steps.key.outputs.prefix }}

      - &import
        name: Import the compiled objects
        id: import
        if: inputs.cache
        run: kiln-call cache load --from "$RUNNER_TEMP/kiln/objects"

      # The build compiles whatever these two steps fail to bring.
      - if: matrix.shards > 1
        continue-on-error: true
        uses: actions/download-artifact@v8
        with:
          pattern: shard@${{ matrix.name }}@*
          path: ${{ runner.temp }}/kiln/shards

      - name: Import the shards
        id: join
        if: matrix.shards > 1
        continue-on-error: true
        run: kiln-call cache load --from "$RUNNER_TEMP/kiln/shards"

      - name: Build
        id: build
        env: &secrets
          KILN_CCACHE_CREDENTIALS: ${{ secrets.ccache-credentials }}
          KILN_GIT_CREDENTIALS: ${{ secrets.git-credentials }}
        run: kiln-build -o "$RUNNER_TEMP/kiln/out" 2>&1 | tee "$RUNNER_TEMP/kiln/log"

      # Trim the export only after a successful build on a fresh engine, which has used every object that is still needed.
      # Otherwise keep all restored objects, and import them again in case the engine has pruned its volumes.
      - name: Export the compiled objects
        id: export
        if: ${{ !cancelled() && steps.import.outcome == 'success' }}
        continue-on-error: true
        env:
          TRIM: ${{ steps.build.outcome == 'success' && steps.collector.outcome == 'success' && inputs.engine == '' }}
        run: |
          objects=$RUNNER_TEMP/kiln/objects
          if [[ $TRIM == true ]]; then
            kiln-call cache export --max-days 1 -o "$objects"
          else
            kiln-call cache load --from "$objects"
            kiln-call cache export -o "$objects"
          fi
          echo "id=$(<"$objects/kiln-ccache.id")" >>"$GITHUB_OUTPUT"

      # The next run restores the newest cache entry. A failed build must not supersede an entry that it did not restore.
      - id: newest
        if: ${{ !cancelled() && steps.export.outcome == 'success' && steps.build.outcome != 'success' }}
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/kiln/objects
          key: ${{ steps.key.outputs.prefix }}
          restore-keys: ${{ steps.key.outputs.prefix }}
          lookup-only: true

      - if: >-
          ${{ !cancelled() && steps.export.outcome == 'success' &&
          (steps.build.outcome == 'success' || steps.newest.outputs.cache-matched-key == steps.restore.outputs.cache-matched-key) &&
          steps.restore.outputs.cache-matched-key != format('{0}{1}', steps.key.outputs.prefix, steps.export.outputs.id) }}
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/kiln/objects
          key: ${{ steps.key.outputs.prefix }}${{ steps.export.outputs.id }}

      - name: Write the summary
        id: summary
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        run: |
          work=$RUNNER_TEMP/kiln
          {
            printf '### %s\n\n' "$NAME"
            {
              printf '%s\n\n' "$BUILD"
              printf 'To repeat this job: dagger call %s -o out\n\n' "$CALL"
              if [[ -f $work/out/$DIR/share/kiln/manifest.json ]]; then
                kiln-call verify --tree "$work/out/$DIR"
              else
                sed -n '/^Error: /,$p' "$work/log" | tail -n 40
              fi
              grep -o -e '\[[^] ]*\] built in .*' -e 'kernels  [^ ]*: .*' "$work/log" || true
            } | sed 's/^/    /'
          } >>"$GITHUB_STEP_SUMMARY"

      # An artifact loses symbolic links and file modes. A tar file preserves them.
      - name: Pack the output
        id: pack
        run: tar -cf "$RUNNER_TEMP/kiln/$NAME.tar" -C "$RUNNER_TEMP/kiln/out/$DIR" .

      - &upload
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: ${{ runner.temp }}/kiln/${{ matrix.name }}.tar
          if-no-files-found: error

  # A Mac has no Dagger engine, so the command line builds these targets, with Xcode.
  native:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).native[0]
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.matrix).native }}
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod

      - name: Install kiln and the build tools
        run: |
          bin=$RUNNER_TEMP/kiln-bin
          go build -o "$bin/kiln" ./cmd/kiln
          brew install cmake ninja ccache pkgconf llvm
          ln -sf "$(brew --prefix llvm)/bin/llvm-objcopy" "$bin/objcopy"
          echo "$bin" >>"$GITHUB_PATH"

      - *checkout

      - name: Build
        id: native
        env:
          NAME: ${{ matrix.name }}
          PROJECT: ${{ inputs.project }}
          KILN_GIT_CREDENTIALS: ${{ secrets.git-credentials }}
          # tar would add a file for each extended attribute.
          COPYFILE_DISABLE: '1'
        run: |
          kiln build --file "$PROJECT" --locked -o "$RUNNER_TEMP/kiln/out" -- "$NAME"
          tar -cf "$RUNNER_TEMP/kiln/$NAME.tar" -C "$RUNNER_TEMP/kiln/out/$NAME" .

      - *upload

  # Builds the project's bindings against the other jobs' trees, and writes its packages.
  release:
    needs: [plan, build, native, join]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success' && fromJSON(needs.plan.outputs.matrix).release &&
      !contains(needs.*.result, 'failure') && !contains(needs.*.result, 'cancelled') }}
    runs-on: ${{ inputs.runs-on }}
    steps:
      - *checkout
      - *dagger
      - *room

      # The other artifacts have an @ in their names.
      - uses: actions/download-artifact@v8
        with:
          pattern: '!*@*'
          merge-multiple: true
          path: ${{ runner.temp }}/kiln-built

      - name: Build the bindings and the packages
        id: release
        env:
          MODULE: github.com/${{ job.workflow_repository }}@${{ job.workflow_sha }}
          OPTIONS: ${{ inputs.options }}
          PROJECT: ${{ inputs.project }}
          ENGINE: ${{ inputs.engine }}
          NAMES: ${{ fromJSON(needs.plan.outputs.matrix).names }}
        run: |
          if [[ -n $ENGINE ]]; then
            # The engine that has planned the project's jobs.
            engine=${ENGINE//'{name}'/plan}
            export _EXPERIMENTAL_DAGGER_RUNNER_HOST=${engine//'{shard}'/1}
          fi
          work=$RUNNER_TEMP/kiln-release
          rm -rf "$work"
          while read -r name; do
            mkdir -p "$work/built/$name"
            tar -xf "$RUNNER_TEMP/kiln-built/$name.tar" -C "$work/built/$name"
          done <<<"$NAMES"
          xargs -r printf '%s\0' <<<"$OPTIONS" >"$work/options"
          mapfile -d '' options <"$work/options"
          dagger --progress=plain -m "$MODULE" call "${options[@]}" build --project . --file "$PROJECT" --locked \
            --built "$work/built" -o "$work/out"
          for sbom in "$work"/{built,out}/*/share/kiln/sbom.cdx.json; do
            if [[ -f $sbom ]]; then
              mkdir -p "$work/sboms"
              cp "$sbom" "$work/sboms/$(basename "${sbom%/share/kiln/*}").sbom.cdx.json"
            fi
          done
          mv "$work/out/dist" "$work/packages"
          rm "$work/packages/SHA256SUMS"

      - uses: actions/upload-artifact@v7
        with:
          name: package@project
          path: |
            ${{ runner.temp }}/kiln-release/packages
            ${{ runner.temp }}/kiln-release/sboms
          compression-level: 0
          overwrite: true
          if-no-files-found: error

  # The remaining jobs are for the sharded targets. Only a failure of the join fails the workflow.

  estimate:
    name: ${{ matrix.name }} estimate
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).sharded[0]
    runs-on: ${{ inputs.runs-on }}
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.matrix).sharded }}
    env: *target
    steps:
      - *checkout
      - *dagger
      - *room
      - *collector
      - *setup
      - *key
      - *restore
      - *import

      - name: Resolve the refs, and count the files that are not cached
        id: estimate
        env: *secrets
        run: |
          kiln-build --estimate -o "$RUNNER_TEMP/kiln/out"
          cp "$RUNNER_TEMP/kiln/out/$DIR/kiln-estimate.json" "$RUNNER_TEMP/kiln/$NAME.json"

      - uses: actions/upload-artifact@v7
        with:
          name: estimate@${{ matrix.name }}
          path: ${{ runner.temp }}/kiln/${{ matrix.name }}.json
          retention-days: 1
          overwrite: true

  # A matrix job has only one set of outputs, so this job collects the estimates.
  fan-out:
    needs: [plan, estimate]
    if: ${{ !cancelled() && needs.estimate.result != 'skipped' }}
    runs-on: ${{ inputs.runs-on }}
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - *project
      - *dagger

      - continue-on-error: true
        uses: actions/download-artifact@v8
        with:
          pattern: estimate@*
          merge-multiple: true
          path: ${{ runner.temp }}/kiln-estimates

      - *plan

  shard:
    name: ${{ matrix.name }} ${{ matrix.shard }}/${{ matrix.shards }}
    needs: fan-out
    if: ${{ !cancelled() && needs.fan-out.result == 'success' && fromJSON(needs.fan-out.outputs.matrix).shards[0] }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: *job-minutes
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.fan-out.outputs.matrix).shards }}
    env: *target
    steps:
      - *checkout
      - *dagger
      - *room
      - *collector
      - *setup
      - *key
      - *restore
      - *import

      - name: Compile the shard
        id: shard
        env: *secrets
        run: kiln-build -o "$RUNNER_TEMP/kiln/out"

      - uses: actions/upload-artifact@v7
        with:
          name: shard@${{ matrix.name }}@${{ matrix.shard }}
          path: ${{ runner.temp }}/kiln/out/${{ matrix.dir }}
          # ccache has already compressed the objects.
          compression-level: 0
          retention-days: 1
          overwrite: true

  join:
    name: ${{ matrix.name }}
    needs: [fan-out, shard]
    if: ${{ !cancelled() && needs.fan-out.result == 'success' }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: *job-minutes
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.fan-out.outputs.matrix).joins }}
    env: *target
    steps: *build
