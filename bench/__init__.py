"""The benchmark. `scripts/bench.sh` runs it, and docs/speed.md gives its method."""
