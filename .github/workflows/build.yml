# A reusable workflow that builds a matrix of targets. See docs/ci.md.
# Inputs reach the scripts through environment variables. The scripts split them into words without shell expansion.
name: kiln

on:
  workflow_call:
    inputs:
      targets:
        description: 'One build per line, such as "cuda: build-llama --cuda". Paths are relative to the calling repository.'
        type: string
        required: true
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
        description: The address of a remote Dagger engine. {name} is replaced with the target's name.
        type: string
        default: ''
      minutes:
        description: The time limit for a build. After a timeout, the compiled objects are saved for the next run.
        type: number
        default: 330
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
      targets: ${{ steps.plan.outputs.targets }}
    steps:
      - name: Read the targets
        id: plan
        env:
          TARGETS: ${{ inputs.targets }}
        run: |
          targets=$(jq -cn '
            [env.TARGETS | splits("\r?\n") | select(test("^\\s*(#|$)") | not)
              | capture("^\\s*(?<name>[A-Za-z0-9][A-Za-z0-9._-]*):\\s+(?<build>build-.*)$")
                // error("targets: write \"\(.)\" as NAME: build-ENGINE FLAGS, with letters, digits, dots and dashes in the name")]
            | if length > 0 and length == (map(.name) | unique | length) then . else error("targets: give one or more, each with a name of its own") end')
          echo "targets=$targets" >>"$GITHUB_OUTPUT"

  build:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ${{ inputs.runs-on }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.targets) }}
    env:
      NAME: ${{ matrix.name }}
      BUILD: ${{ matrix.build }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: recursive
          persist-credentials: false

      # Use this action only to install Dagger. If given a call, the action would paste the arguments into a shell script.
      - uses: dagger/dagger-for-github@v8.4.1
        with:
          version: v0.21.11

      - name: Make room for the toolchains
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache/CodeQL

      # With less than 20% of the disk free, the engine would prune the compiled objects before they are exported.
      - name: Turn off the engine's garbage collector
        id: collector
        if: runner.environment == 'github-hosted'
        run: |
          config=${XDG_CONFIG_HOME:-$HOME/.config}/dagger
          mkdir -p "$config"
          echo '{"gc": {"enabled": false}}' >"$config/engine.json"

      - name: Set up kiln
        id: setup
        env:
          MODULE: github.com/${{ job.workflow_repository }}@${{ job.workflow_sha }}
          OPTIONS: ${{ inputs.options }}
          ENGINE: ${{ inputs.engine }}
          READ_ONLY: ${{ startsWith(github.event_name, 'pull_request') }}
          CCACHE_LOGIN: ${{ secrets.ccache-credentials != '' }}
          GIT_LOGIN: ${{ secrets.git-credentials != '' }}
        run: |
          work=$RUNNER_TEMP/kiln
          rm -rf "$work"
          mkdir -p "$work/bin" "$work/objects"
          xargs -r printf '%s\0' <<<"$OPTIONS" >"$work/options"
          xargs -r printf '%s\0' <<<"$BUILD" >"$work/build"
          mapfile -d '' options <"$work/options"
          if [[ $READ_ONLY == true ]]; then
            options+=(--ccache-read-only)
          fi
          # Only the Build step receives the secrets.
          logins=()
          if [[ $CCACHE_LOGIN == true ]]; then
            logins+=(--ccache-credentials env://KILN_CCACHE_CREDENTIALS)
          fi
          if [[ $GIT_LOGIN == true ]]; then
            logins+=(--git-credentials env://KILN_GIT_CREDENTIALS)
          fi
          mapfile -d '' build <"$work/build"
          call=(dagger --progress=plain -m "$MODULE" call "${options[@]}")
          if [[ -n $ENGINE ]]; then
            call=(env "_EXPERIMENTAL_DAGGER_RUNNER_HOST=${ENGINE//'{name}'/$NAME}" "${call[@]}")
          fi
          printf '#!/usr/bin/env bash\nexec %s "$@"\n' "${call[*]@Q}" >"$work/bin/kiln-call"
          printf '#!/usr/bin/env bash\nexec kiln-call %s %s "$@"\n' "${logins[*]@Q}" "${build[*]@Q}" >"$work/bin/kiln-build"
          chmod +x "$work"/bin/*
          echo "$work/bin" >>"$GITHUB_PATH"

      - name: Ask for the cache's key
        id: key
        if: inputs.cache
        run: |
          key=$(kiln-call cache key --build "$BUILD")
          echo "prefix=$key-$NAME--" >>"$GITHUB_OUTPUT"

      - id: restore
        if: inputs.cache
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/kiln/objects
          key: ${{ steps.key.outputs.prefix }}
          restore-keys: ${{ steps.key.outputs.prefix }}

      - name: Import the compiled objects
        id: import
        if: inputs.cache
        run: kiln-call cache load --from "$RUNNER_TEMP/kiln/objects"

      - name: Build
        id: build
        timeout-minutes: ${{ inputs.minutes }}
        env:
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
              if [[ -f $work/out/share/kiln/manifest.json ]]; then
                kiln-call verify --tree "$work/out"
              else
                sed -n '/^Error: /,$p' "$work/log" | tail -n 40
              fi
              grep -o '\[[^] ]*\] built in .*' "$work/log" || true
            } | sed 's/^/    /'
          } >>"$GITHUB_STEP_SUMMARY"

      # An artifact loses symbolic links and file modes. A tar file preserves them.
      - name: Pack the output
        id: pack
        run: tar -cf "$RUNNER_TEMP/kiln/$NAME.tar" -C "$RUNNER_TEMP/kiln/out" .

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: ${{ runner.temp }}/kiln/${{ matrix.name }}.tar
          if-no-files-found: error
