#!/usr/bin/env bash
# Packages the crates in target/package or, as `scripts/package.sh publish`, uploads them to crates.io.
# A package cannot hold the viewer's sources, so the converter's carries the built viewer in assets/.
source "$(dirname "$0")/setup.sh"

use_rust
say "Building the viewer"
built=$(cargo build --release --locked --message-format json-render-diagnostics |
    sed -n 's|.*"reason":"build-script-executed".*"out_dir":"\([^"]*/warplens-[0-9a-f]*/out\)".*|\1|p')

trap 'rm -rf converter/assets' EXIT
mkdir -p converter/assets
cp "$built"/viewer.{lzma,unpacker,js,css} converter/assets
# Git ignores the assets, which cargo calls dirty. scripts/try-install.sh builds the packages.
cargo "${1:-package}" --locked --allow-dirty --no-verify "${libraries[@]/#/--package=}" --package=warplens
