# A tag such as v0.1.0 becomes a release with a static binary and a wheel for x86-64 and for Arm.
# The Action downloads the archives and their checksums by name, so those names must not change.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          rustup toolchain install 1.96 --profile minimal --target "wasm32-unknown-unknown,$(uname -m)-unknown-linux-musl"
          rustup default 1.96
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          pipx install 'maturin==1.12.*'
      - run: scripts/dist.sh
      - name: Check that the binary has the tag's version and makes a report
        run: |
          tar --extract --file target/dist/*.tar.gz warplens
          test "$(./warplens --version)" = "warplens ${GITHUB_REF_NAME#v}"
          ./warplens report fixtures/nsys/euler/base-1.sqlite.gz
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/dist

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
