#!/usr/bin/env bash
# Installs the last commit by every route in docs/install.md, outside the checkout, and opens a report of each.
source "$(dirname "$0")/setup.sh"

git diff --quiet HEAD || fail "Commit first: the routes share one build, so they must all see the same sources."
use_rust
use_python_tools
use_browser
unset WARPLENS_VIEWER

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp fixtures/nsys/euler/base-1.sqlite.gz "$work"

# Dependencies that the checkout has compiled are reused, from a copy. Our own crates are not.
export CARGO_TARGET_DIR=$work/target
mkdir -p "$CARGO_TARGET_DIR"
for built in "$target_dir"/{CACHEDIR.TAG,release,viewer-build}; do
    [[ ! -e $built ]] || cp --archive "$built" "$CARGO_TARGET_DIR"
done
find "$CARGO_TARGET_DIR" -path '*/.fingerprint/warplens*' -delete

# try ROUTE BINARY
try() {
    (cd "$work" && env -i "$2" report base-1.sqlite.gz -o "$1.html")
    node e2e/open-report.js "$work/$1.html" || fail "$1: the report does not open."
    say "$1: $("$2" --version) made a report of $(wc -c <"$work/$1.html") bytes."
}

commit=$(git rev-parse HEAD)
(cd "$work" && cargo install --locked --git "file://$checkout" --rev "$commit" warplens --root git)
try git "$work/git/bin/warplens"

scripts/package.sh
version=$(cargo pkgid warplens | sed 's/.*[@#]//')
mkdir -p "$work/crates/.cargo"
for crate in "${libraries[@]}" warplens; do
    tar --extract --file "$CARGO_TARGET_DIR/package/$crate-$version.crate" --directory "$work/crates"
done
# The packaged libraries stand in for their copies on crates.io. A package has no workspace to take a profile from.
cat >"$work/crates/.cargo/config.toml" <<TOML
[patch.crates-io]
$(for crate in "${libraries[@]}"; do echo "$crate.path = \"$crate-$version\""; done)
$(sed -n '/^\[profile.release\]/,/^$/p' Cargo.toml)
TOML
(cd "$work/crates/warplens-$version" && cargo update --workspace && cargo install --locked --path . --root "$work/crate")
try crate "$work/crate/bin/warplens"

scripts/dist.sh
archive=warplens-$(uname -m)-linux.tar.gz
(cd "$CARGO_TARGET_DIR/dist" && sha256sum --check "$archive.sha256")
tar --extract --file "$CARGO_TARGET_DIR/dist/$archive" --directory "$work" warplens
try static "$work/warplens"

python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --no-index --find-links "$CARGO_TARGET_DIR/dist" warplens
try wheel "$work/venv/bin/warplens"

say "All four routes work."
