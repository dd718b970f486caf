#!/usr/bin/env bash
# Shows that each threshold earns its place: if it is made four times as large, or as small, a constructed test fails.
# Arguments name the thresholds to try.
source "$(dirname "$0")/setup.sh"

use_rust
table=analysis/src/thresholds.rs
mapfile -t all < <(sed -nE 's/^pub const (\w+):.*/\1/p' $table)
(($#)) || set -- "${all[@]}"

# One build serves for all: in a copy of the sources, the variable SCALE_NAME multiplies the threshold NAME.
copy=$target_dir/thresholds
mkdir -p "$copy"
git ls-files -z --cached --others --exclude-standard -- ':!fixtures' | xargs -0 cp --parents --target-directory "$copy"
cd "$copy"
NAMES=$(IFS='|' && echo "${all[*]}") find analysis verdict present -name '*.rs' ! -path $table -exec \
    perl -0777 -pi -e 's/(^\s*use [^;]*;)|\b($ENV{NAMES})\b/$1 || "(*$2)"/gme' {} +
scaled='((\3) as f64 * std::env::var("SCALE_\1").map_or(1.0, |it| it.parse().unwrap())) as \2'
sed -i -E "s#^pub const (\w+): (\w+) = (.*);#pub static \1: Lazy<\2> = Lazy::new(|| $scaled);#" $table
echo 'use std::sync::LazyLock as Lazy;' >>$table
tests=(env CARGO_TARGET_DIR=target CARGO_PROFILE_DEV_OPT_LEVEL=1 RUSTFLAGS=-Awarnings
    cargo test --quiet --package warplens-present --test constructed)
"${tests[@]}" >/dev/null || fail "The tests fail with the thresholds as they are."

unguarded=()
for name; do
    env "SCALE_$name=4" "${tests[@]}" &>/dev/null && env "SCALE_$name=0.25" "${tests[@]}" &>/dev/null && unguarded+=("$name")
done
((${#unguarded[@]} == 0)) || fail "No test depends on: ${unguarded[*]}"
say "A test depends on each of the $# thresholds."
