self-hosted-runner:
  # GitHub's own image of macOS 27, which actionlint 1.7.12 does not know.
  labels: [xcode-27]
paths:
  .github/workflows/{build,publish}.yml:
    ignore:
      # GitHub's job context has these, and actionlint 1.7.12 does not know them.
      - property "workflow_(repository|sha)" is not defined
