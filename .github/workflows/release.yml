# A tag such as v0.2.0 becomes a release with a binary and a wheel for Linux on x86-64 and Arm, and for macOS on Arm.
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

  build-macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          rustup toolchain install 1.96 --profile minimal --target wasm32-unknown-unknown
          rustup default 1.96
          pipx install 'maturin==1.12.*'
      - name: Build the wheel and the archive
        run: |
          maturin build --release --locked --out target/dist
          cargo build --release --locked --package warplens
          archive=warplens-arm64-macos.tar.gz
          tar -czf "target/dist/$archive" LICENSE -C target/release warplens
          cd target/dist && shasum -a 256 "$archive" >"$archive.sha256"
      - name: Check that the binary has the tag's version and makes a report
        run: |
          test "$(target/release/warplens --version)" = "warplens ${GITHUB_REF_NAME#v}"
          target/release/warplens report fixtures/nsys/euler/base-1.sqlite.gz
      - uses: actions/upload-artifact@v7
        with:
          name: macos
          path: target/dist

  release:
    needs: [build, build-macos]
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
