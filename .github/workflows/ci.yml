name: CI
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # .ci/run expects Debian and root. The sandbox's tests make namespaces and containers of their own.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init --volume /var/lib/containers
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0} # the tests read the latest release
      - run: git config --global --add safe.directory '*' && apt-get update -q && apt-get install -qy bzip2
      - uses: mamba-org/setup-micromamba@v2
        with: {micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none}
      - run: .ci/run

  vulnerabilities:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod, check-latest: true}
      - run: go run golang.org/x/vuln/cmd/govulncheck@latest ./...
