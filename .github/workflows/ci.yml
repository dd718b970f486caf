name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Take the Rust that the lints were settled with
        run: |
          rustup toolchain install 1.96 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
          rustup default 1.96
      - name: Let the tests' nsys sample the CPU
        run: sudo sysctl kernel.perf_event_paranoid=2
      - run: .ci/run
