"""The rows on inputs that are large in another way than their number of events."""

import json
import shutil
from collections.abc import Iterator

from . import constructed
from .inputs import count_events
from .measure import Cost, cost, output, run, warm
from .table import MEGABYTE, Bench, Row, duration, size

SHAPE_STEPS = 5_000
LARGE_RANKS, EVENTS_PER_LARGE_RANK = 64, 1_500_000


def within(what: str, ours: Cost, seconds: int, megabytes: int) -> Row:
    is_met = ours.seconds < seconds and ours.peak_bytes < megabytes * MEGABYTE
    return Row(
        what, f"{duration(ours.seconds)}, {size(ours.peak_bytes)}", "", "", f"{seconds} s, {megabytes:,} MB", is_met
    )


def shapes(bench: Bench) -> Iterator[Row]:
    for shape in constructed.SHAPES:
        few, many = (bench.convert(bench.inputs.shaped(shape, steps)) for steps in (SHAPE_STEPS, 10 * SHAPE_STEPS))
        what, growth = f"`convert`, {10 * SHAPE_STEPS:,} {shape}", many.seconds / few.seconds
        beside = f"{SHAPE_STEPS:,}: {duration(few.seconds)}, {size(few.peak_bytes)}"
        is_met = growth <= 12 and few.peak_bytes < 100 * MEGABYTE
        yield Row(
            what, duration(many.seconds), beside, f"{growth:.1f}× the time", "12×; 100 MB for the smaller", is_met
        )


def large_ranks(bench: Bench) -> Iterator[Row]:
    trace, folder = bench.inputs.nsys(EVENTS_PER_LARGE_RANK), bench.work / "large-ranks"
    folder.mkdir()
    for rank in range(LARGE_RANKS):
        # Equal events under another rank's number are another rank.
        named = folder / f"rank{rank}.sqlite"
        named.symlink_to(trace)
        run([bench.warplens, "convert", named, "-o", named.with_suffix(".wlp")])
        named.unlink()
    merged = bench.work / "large-ranks.wlp"
    ours = run([bench.warplens, "merge", folder, "-o", merged])
    if json.loads(output([bench.warplens, "stats", merged, "--format", "json"]))["run"]["rank_count"] != LARGE_RANKS:
        raise RuntimeError("the merged file lacks ranks")
    shutil.rmtree(folder)
    what = f"`merge`, {LARGE_RANKS} ranks of {count_events(trace) / 1e6:.1f} million events"
    met = ours.seconds < 45 and ours.peak_bytes < 1e9
    yield Row(what, f"{duration(ours.seconds)}, {size(ours.peak_bytes)}", "", "", "45 s, 1,000 MB", met)


def messages(bench: Bench) -> Iterator[Row]:
    def merge(count: int) -> Cost:
        parts, merged = bench.parts(bench.inputs.ring(ranks, count)), bench.work / "ring.wlp"
        ours = cost([bench.warplens, "merge", *parts, "-o", merged])
        pairs = json.loads(output([bench.warplens, "stats", merged, "--table", "messages", "--format", "json"]))["rows"]
        if sum(pair["count"] for pair in pairs) != count // ranks // 2 * ranks * 2:
            raise RuntimeError("some messages were not matched")
        return ours

    ranks = bench.rank_counts[1]
    few, many = merge(constructed.MESSAGES // 4), merge(constructed.MESSAGES)
    row = within(f"`merge`, {ranks:,} ranks with a million messages", many, 10, 1000)
    result = f"{many.seconds / few.seconds:.1f}× the time"
    yield Row(row.what, row.ours, f"a quarter of them: {duration(few.seconds)}", result, row.target, row.met)


def counters(bench: Bench) -> Iterator[Row]:
    for layout in ("ncu-raw", "ncu-details", "rocprofv3"):
        stats = [str(bench.warplens), "stats", str(warm(bench.inputs.counters(layout))), "--table", "counters"]
        launches = sum(row["count"] for row in json.loads(output([*stats, "--format", "json"]))["rows"])
        yield within(f"counters of {launches:,} launches, `{layout}`", cost(stats), 5, 300)


def build_log(bench: Bench) -> Iterator[Row]:
    log = warm(bench.inputs.build_log())
    stats = [str(bench.warplens), "stats", str(log), "--table", "resources"]
    kernels = output([*stats, "--format", "csv"]).count("\n") - 1
    yield within(f"build log of {size(log.stat().st_size)} with {kernels:,} kernels", cost(stats), 5, 200)


def aligned(bench: Bench) -> Iterator[Row]:
    folder = bench.work / "aligned"
    folder.mkdir()
    baseline, slower = folder / "baseline.json", folder / "slower.json"
    constructed.crowded_steps(baseline, strays=0)
    constructed.crowded_steps(slower, strays=20)
    run([bench.warplens, "report", slower, "--baseline", baseline, "-o", folder / "index.html"])
    frames = bench.browse("aligned", folder, "#v=1&tab=compare")
    what = f"95th percentile of a frame, aligned step of {constructed.KERNELS_IN_A_STEP:,} events"
    p95, result = frames["p95_ms"], f"{frames['on_time']:.0%} of frames on time"
    yield Row(what, f"{p95:.1f} ms", "60 Hz", result, "16 ms", p95 < 16)
