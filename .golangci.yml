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
      ignore-rules: [licence, licences]
    # Imports go one way, as docs/development.md shows. A "$" ends a package's path, and no "$" means all below it.
    depguard:
      rules:
        engines:
          files: [$all, "!**/internal/engine/registry/*.go"]
          list-mode: lax
          allow: [dagger/kiln/internal/engine/registry$, dagger/kiln/internal/engine/stack$]
          deny:
            - {pkg: dagger/kiln/internal/engine/, desc: only the registry imports an engine}
        front-ends:
          files: ["**/internal/**/*.go", "**/images/**/*.go"]
          deny:
            - {pkg: dagger.io/dagger, desc: only the module and pipelines use Dagger}
            - {pkg: dagger/kiln/pipelines, desc: only the module uses pipelines}
            - {pkg: github.com/spf13/cobra, desc: only cli uses cobra}
            - {pkg: dagger/kiln/cli, desc: only the two programs import cli}
        runners:
          files: ["**/pipelines/*.go"]
          list-mode: lax
          allow: [dagger/kiln/internal/step/assemble$]
          deny:
            - {pkg: dagger/kiln/internal/step/, desc: a runner knows a step only through plan.Step}
        below-steps:
          files:
            - "**/internal/**/*.go"
            - "!**/internal/{step,replay,project,generate,testkit}/**"
            - "!$test"
          list-mode: lax
          allow: [dagger/kiln/internal/engine$]
          deny:
            - {pkg: dagger/kiln/internal/step, desc: only the front ends import the steps}
            - {pkg: dagger/kiln/internal/plan$, desc: only the steps and the front ends import plan}
            - {pkg: dagger/kiln/internal/replay, desc: only the front ends import replay}
            - {pkg: dagger/kiln/internal/engine/registry, desc: take what is needed as an argument}
        below-engines:
          files:
            - "**/internal/**/*.go"
            - "**/images/**/*.go"
            - "!**/internal/{step,replay,generate,testkit,engine,tree,project}/**"
          deny:
            - {pkg: dagger/kiln/internal/engine, desc: this package must know no engine}
        below-spec:
          files:
            - "**/internal/**/*.go"
            - "**/images/**/*.go"
            - "!**/internal/{step,replay,generate,testkit,engine,tree,artifact,audit,project,pack}/**"
          deny:
            - {pkg: dagger/kiln/internal/spec, desc: take what is needed as an argument}
            - {pkg: dagger/kiln/internal/artifact, desc: only the engines and the audit use artifacts}
        manifest:
          files: ["**/internal/manifest/*.go", "!$test"]
          list-mode: lax
          allow: [dagger/kiln/internal/ctxio$, dagger/kiln/internal/files$, dagger/kiln/internal/version$]
          deny:
            - {pkg: dagger/kiln/internal/, desc: the manifest is a file format with its own types}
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
