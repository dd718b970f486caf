#!/usr/bin/env bash
# Builds what a release offers for this machine's architecture, in target/dist: a static binary in an archive,
# its checksum, and a wheel with the same binary.
source "$(dirname "$0")/setup.sh"

use_rust
has maturin || use_python_tools
machine=$(uname -m)
dist=$target_dir/dist

if has_target "$machine-unknown-linux-musl" && has musl-gcc; then
    export "CC_${machine}_unknown_linux_musl=musl-gcc"
    flags=(--compatibility manylinux2014 musllinux_1_1 --target "$machine-unknown-linux-musl")
else
    # Releases use musl, because a static glibc may still load the host's libraries to look up a host name.
    say "Linking glibc statically: for musl, install its Rust target and musl-gcc."
    flags=(--compatibility manylinux2014 -- -C target-feature=+crt-static)
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The binary needs no library, so it fits the oldest Linux that wheels name. That is checked below.
maturin build --release --locked --out "$work" --auditwheel skip "${flags[@]}"
python3 -m zipfile --extract "$work"/*.whl "$work/wheel"
install -m 755 "$work"/wheel/*.data/scripts/warplens "$work"
install -m 644 LICENSE "$work"
headers=$(readelf --program-headers --dynamic "$work/warplens")
[[ $headers != *INTERP* && $headers != *NEEDED* ]] || fail "The binary is not static."

archive=warplens-$machine-linux.tar.gz
rm -rf "$dist"
mkdir -p "$dist"
tar --create --gzip --file "$dist/$archive" --owner 0 --group 0 --numeric-owner --directory "$work" warplens LICENSE
mv "$work"/*.whl "$dist"
cd "$dist"
sha256sum "$archive" >"$archive.sha256"
say "Wrote $dist:" ./*
