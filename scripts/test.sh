#!/usr/bin/env bash
# Runs every check and test, and installs what they need. To run only some stages, name them:
#   scripts/test.sh [lint] [clippy] [oldest] [rust] [trunk] [browser]
source "$(dirname "$0")/setup.sh"

# Without git's help, so that it works in an unpacked archive too.
files() { find . \( -name .git -o -name target -o -name node_modules \) -prune -o -type f \( "$@" \) -print; }

stage_lint() {
    use_python_tools
    use_browser
    cargo fmt --all --check
    files -name '*.sh' -o -path ./.ci/run | xargs shellcheck --external-sources --source-path=SCRIPTDIR
    files -path './.github/workflows/*.yml' -o -path './examples/*.yml' | xargs grep -l '^jobs:' | xargs actionlint
    ruff format --check
    ruff check
    mypy
    npm run --prefix e2e lint
}

stage_clippy() {
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked --package warplens-viewer --target "$wasm" -- -D warnings
}

# The Rust that Cargo.toml declares must build every crate.
stage_oldest() {
    conda_forge rust-oldest "rust=$(declared_rust)"
    local no_viewer=$target_dir/oldest/no-viewer
    mkdir -p "$no_viewer"
    touch -a "$no_viewer"/viewer.{lzma,unpacker,js,css}
    # Nothing is run, so the C libraries need no optimising.
    PATH=$cache/rust-oldest/bin:$PATH WARPLENS_VIEWER=$no_viewer CARGO_TARGET_DIR=$target_dir/oldest CFLAGS=-O0 \
        cargo check --locked --workspace --exclude warplens-fuzz --config 'target."cfg(all())".linker="cc"'
}

# Tests that need nsys or MPI are marked `ignore`, so that a plain `cargo test` passes without them.
stage_rust() {
    WARPLENS_TEST_NSYS=$(find_nsys)
    export WARPLENS_TEST_NSYS
    cargo test --locked --workspace --no-fail-fast -- --include-ignored
}

stage_trunk() {
    use_wasm_bindgen
    # Offline, trunk takes the tools on PATH, and cargo the crates that are already here.
    cargo fetch --locked
    trunk build --offline
}

stage_browser() {
    use_browser
    use_old_gits
    # These are the flags of the Rust tests, whose binary is then used as it is.
    cargo test --locked --workspace --no-run
    WARPLENS=$target_dir/debug/warplens npm test --prefix e2e
}

(($#)) || set -- lint clippy oldest rust trunk browser
for stage; do
    has "stage_$stage" || fail "There is no stage called $stage: choose from lint, clippy, oldest, rust, trunk and browser."
done
use_rust
use_test_tools
for stage; do
    say "$stage (after $SECONDS s)"
    "stage_$stage"
done
say "All passed in $SECONDS s."
