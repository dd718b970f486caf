#!/usr/bin/env bash
# Shows that each threshold earns its place: if it is made four times as large, or as small, a constructed test fails.
# It edits analysis/src/thresholds.rs while it runs, and rebuilds each time. Arguments name the thresholds to try.
source "$(dirname "$0")/setup.sh"

use_rust
table=analysis/src/thresholds.rs
original=$(<"$table")
trap 'echo "$original" >"$table"' EXIT
tests=(cargo test --quiet --package warplens-present --test constructed)
"${tests[@]}" >/dev/null || fail "The tests fail with the thresholds as they are."

# is_guarded NAME
is_guarded() {
    for operator in '*' '/'; do
        sed -E "s#^(pub const $1: (\w+) = )(.*);#\1(\3) $operator 4_\2;#" <<<"$original" >"$table"
        "${tests[@]}" --no-run 2>/dev/null || fail "The tests do not build with another $1."
        "${tests[@]}" &>/dev/null || return 0
    done
    return 1
}

mapfile -t all < <(sed -nE 's/^pub const (\w+):.*/\1/p' <<<"$original")
(($#)) || set -- "${all[@]}"
unguarded=()
for name; do
    if is_guarded "$name"; then say "$name is guarded."; else unguarded+=("$name"); fi
done
((${#unguarded[@]} == 0)) || fail "No test depends on: ${unguarded[*]}"
