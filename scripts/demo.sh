#!/usr/bin/env bash
# Builds warplens and writes report.html: a CFD solver on an H100 whose registers were capped, against five
# earlier runs. Arguments go to `warplens report`, such as --open.
source "$(dirname "$0")/setup.sh"

use_rust
say "Building warplens. The first time takes a few minutes."
# Optimising would take most of the time, and six small traces do not need it. Nor does one build need a cache for the next.
CARGO_INCREMENTAL=0 cargo build --locked

baselines=()
for trace in fixtures/nsys/euler/base-[1-5].sqlite.gz; do
    baselines+=(--baseline "$trace")
done
"$target_dir/debug/warplens" report fixtures/nsys/euler/spill.sqlite.gz "${baselines[@]}" "$@"
