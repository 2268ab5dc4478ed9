version: "2"
run:
  build-tags: [slow, bench, pytorch]
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, misspell, nilerr, revive, testifylint, unconvert, unparam, usetesting]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [licence, licences, rela]
    # Imports go one way, as docs/development.md shows. A "$" ends a package's path, and no "$" means all below it.
    depguard:
      rules:
        engines:
          files: [$all, "!**/internal/engine/registry/*.go"]
          list-mode: lax
          allow: [dagger/kiln/internal/engine/registry$, dagger/kiln/internal/engine/stack$]
          deny:
            - {pkg: dagger/kiln/internal/engine/, desc: only the registry imports an engine}
        dagger:
          files: ["**/internal/**/*.go", "**/images/**/*.go", "!**/internal/dagger/*.go"]
          deny:
            - {pkg: dagger.io/dagger, desc: only the stand-in uses the SDK}
            - {pkg: dagger/kiln/internal/dagger, desc: only the module and pipelines use Dagger}
            - {pkg: dagger/kiln/pipelines, desc: only the module uses pipelines}
        cli:
          files: ["**/internal/**/*.go", "**/images/**/*.go", "!**/internal/{cli,e2e}/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only cli uses cobra}
            - {pkg: dagger/kiln/internal/cli, desc: only the two programs import cli}
        project:
          files: ["**/internal/project/**", "!$test"]
          deny:
            - {pkg: dagger/kiln/internal/run, desc: the project file is below run}
            - {pkg: dagger/kiln/internal/step, desc: the project file is below the steps}
        step:
          files: ["**/internal/step/**", "!$test"]
          deny:
            - {pkg: dagger/kiln/internal/run, desc: the steps are below run}
            - {pkg: dagger/kiln/internal/project, desc: a step knows no project}
        plan:
          files: ["**/internal/plan/**", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/sys/
            - dagger/kiln/internal/input/
          deny:
            - {pkg: dagger/kiln/internal/, desc: plan knows no kind of step}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/engine
            - dagger/kiln/internal/spec$
            - dagger/kiln/internal/input/
            - dagger/kiln/internal/target/
            - dagger/kiln/internal/compile/
            - dagger/kiln/internal/output/
            - dagger/kiln/internal/sys/
          deny:
            - {pkg: dagger/kiln/internal/, desc: an engine is a recipe and runs no step}
        output:
          files: ["**/internal/output/**", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/engine$
            - dagger/kiln/internal/spec$
            - dagger/kiln/internal/target/
            - dagger/kiln/internal/compile/
            - dagger/kiln/internal/output/
            - dagger/kiln/internal/sys/
          deny:
            - {pkg: dagger/kiln/internal/, desc: take what is needed as an argument}
        spec:
          files: ["**/internal/spec/**", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/input/
            - dagger/kiln/internal/target/
            - dagger/kiln/internal/compile/
            - dagger/kiln/internal/output/manifest$
            - dagger/kiln/internal/output/binary$
            - dagger/kiln/internal/sys/
          deny:
            - {pkg: dagger/kiln/internal/, desc: the spec knows no engine and no step}
        tools:
          files: ["**/internal/{input,target,compile}/**", "**/images/**/*.go", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/input/
            - dagger/kiln/internal/target/
            - dagger/kiln/internal/compile/
            - dagger/kiln/internal/output/manifest$
            - dagger/kiln/internal/output/binary$
            - dagger/kiln/internal/output/wheel$
            - dagger/kiln/internal/sys/
          deny:
            - {pkg: dagger/kiln/internal/, desc: take what is needed as an argument}
        formats:
          files: ["**/internal/output/{manifest,binary}/*.go", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/sys/
          deny:
            - {pkg: dagger/kiln/internal/, desc: a file format has its own types}
        sys:
          files: ["**/internal/sys/**", "!$test"]
          list-mode: lax
          allow:
            - dagger/kiln/internal/sys/
          deny:
            - {pkg: dagger/kiln/, desc: sys is the lowest layer}
  exclusions:
    presets: [std-error-handling]
    paths: [dagger.gen.go]
    rules:
      # These comments are the functions' lines in `dagger functions`.
      - path: ^[^/]+\.go$
        text: "^(exported|package-comments):"
formatters:
  enable: [gofmt]
  exclusions:
    paths: [dagger.gen.go]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
