#!/usr/bin/env bash
# Runs cargo in the repository's root, with a toolchain that can build the viewer.
# For example: scripts/cargo.sh install --locked --path converter
source "$(dirname "$0")/setup.sh"

use_rust
exec cargo "$@"
