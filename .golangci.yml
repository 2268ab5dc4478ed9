version: "2"
run:
  build-tags: [slow, bench]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, testifylint, unconvert, unparam, usetesting]
  settings:
    misspell:
      ignore-rules: [licence, licences]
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
