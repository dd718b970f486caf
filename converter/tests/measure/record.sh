#!/bin/sh
# Writes a constructed trace whose step takes ./solver microseconds on the host, with 5% of noise from run to run.
# $LOG counts the recordings, and with $SEED decides the noise.
set -eu
echo "$PWD" >>"$LOG"
awk -v step="$(cat solver)" -v seed="$SEED" -v count="$(wc -l <"$LOG")" 'BEGIN {
    # The Park-Miller generator, since each awk has its own rand().
    state = 1 + seed * 100003 + count * 7919
    for (i = 0; i < 20; i++) {
        state = state * 48271 % 2147483647
        if (i >= 8) noise += state / 2147483647 - 0.5
    }
    step *= exp(0.05 * noise)
    for (i = 0; i < 10; i++)
        printf "%s{\"ph\":\"X\",\"name\":\"STEP\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d}", i ? "," : "[", i * step, step - 2
    print "]"
}' >"$WARPLENS_OUT/run.json"
