"""The rows on the speed of reading a trace and showing it: each function measures warplens and its peer."""

import filecmp
import gzip
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import amd
from .inputs import count_events
from .measure import cost, output, run, warm
from .table import MEGABYTE, Bench, Row, duration, events, race, size

THREAD_COUNTS = (1, 2, 7)


def convert(bench: Bench) -> Iterator[Row]:
    for trace in bench.real_and_large():
        ours, theirs = bench.convert(trace), bench.nsys_stats(trace)
        yield race(f"`convert`, {events(trace)}", ours.seconds, "`nsys stats`", theirs.seconds, 20)


def report(bench: Bench) -> Iterator[Row]:
    trace = shutil.copyfile(bench.inputs.report(bench.nsys), bench.work / "ranges.nsys-rep")
    ours = [str(bench.warplens), "convert", str(trace), "--nsys", str(bench.nsys), "-o", str(bench.work / "ranges.wlp")]
    theirs = [str(bench.nsys), "stats", "--report", "nvtx_sum", str(trace)]
    # Ours goes first, since `nsys stats` leaves its export beside the report.
    for what, flags in {"with its export": ["--force-export=true"], "beside an export": []}.items():
        seconds, peer = cost(ours).seconds, cost([*theirs, *flags]).seconds
        beside, result = f"`nsys stats`: {duration(peer)}", f"{peer / seconds:.1f}× as fast"
        yield Row(f"`convert`, .nsys-rep of a million ranges, {what}", duration(seconds), beside, result, "none", None)


def scan(bench: Bench) -> Iterator[Row]:
    for trace in bench.real_and_large():
        ours, limit = bench.convert(trace).seconds, cost([bench.scan, warm(trace)]).seconds
        beside = f"one thread scanning the columns: {duration(limit)}"
        yield Row(f"`convert`, {events(trace)}", duration(ours), beside, f"{ours / limit:.2f}× the time", "none", None)


def memory(bench: Bench) -> Iterator[Row]:
    trace = bench.large()
    ours, theirs = bench.convert(trace).peak_bytes, bench.nsys_stats(trace).peak_bytes
    beside, result = f"`nsys stats`: {size(theirs)}", f"{ours / theirs:.2f}× the memory"
    yield Row(f"peak memory, {events(trace)}", size(ours), beside, result, "600 MB", ours <= 600 * MEGABYTE)


def huge(bench: Bench) -> Iterator[Row]:
    small, big = bench.large(), bench.inputs.nsys(bench.huge_events)
    before, after = bench.convert(small), bench.convert(big)
    growth = after.seconds / before.seconds * count_events(small) / count_events(big) * 10
    beside, result = f"{events(small)}: {duration(before.seconds)}", f"{growth:.1f}× the time for 10× the events"
    yield Row(f"`convert`, {events(big)}", duration(after.seconds), beside, result, "12×", growth <= 12)
    peak, each = after.peak_bytes, f"{after.peak_bytes / count_events(big):.0f} bytes an event"
    yield Row(f"peak memory, {events(big)}", size(peak), "", each, "4,000 MB", peak <= 4000 * MEGABYTE)


def file_size(bench: Bench) -> Iterator[Row]:
    trace, packed = bench.inputs.real(), bench.work / "trace.gz"
    with trace.open("rb") as source, gzip.open(packed, "wb", compresslevel=6) as sink:
        shutil.copyfileobj(source, sink)
    ours, theirs = (path.stat().st_size / count_events(trace) for path in (bench.wlp(trace), packed))
    beside, result = f"gzipped SQLite: {theirs:.1f}", f"{theirs / ours:.1f}× as small"
    yield Row(f".wlp size, {events(trace)}", f"{ours:.2f} bytes an event", beside, result, "2.5 bytes", ours <= 2.5)


def threads(bench: Bench) -> Iterator[Row]:
    trace, other = bench.large(), bench.work / "threads.wlp"
    seconds, same = [], True
    for count in THREAD_COUNTS:
        seconds.append(run([bench.warplens, "convert", warm(trace), "-o", other], threads=count).seconds)
        same &= filecmp.cmp(bench.wlp(trace), other, shallow=False)
    what = f"`convert` on {', '.join(map(str, THREAD_COUNTS))} threads"
    yield Row(what, ", ".join(map(duration, seconds)), "", "same bytes" if same else "bytes differ", "same bytes", same)


def stored(bench: Bench) -> Iterator[Row]:
    trace = bench.large()
    wlp = bench.wlp(trace)
    for name, flags in {"stats": [], "diff": ["--baseline", str(wlp)]}.items():
        ours = cost([bench.warplens, name, wlp, *flags]).seconds
        yield race(f"`{name}` on .wlp, {events(trace)}", ours, "`convert`", bench.convert(trace).seconds, 100)


def first_screen(bench: Bench) -> Iterator[Row]:
    trace = bench.large()
    ours = bench.browse("first-screen", *bench.published(bench.wlp(trace)))
    yield Row("downloaded for the first screen", size(ours["bytes"]), "", "", "1.3 MB", ours["bytes"] < 1.3 * MEGABYTE)
    perfetto = shutil.copytree(bench.perfetto, bench.work / "perfetto")
    run([bench.warplens, "export", bench.wlp(trace), "-o", perfetto / "trace.json.gz"])
    theirs = bench.browse("perfetto", perfetto, "")
    yield race(f"first screen, {events(trace)}", ours["seconds"], "Perfetto", theirs["seconds"], 50)


def frame_rows(bench: Bench, wlp: Path, subject: str) -> Iterator[Row]:
    site, fragment = bench.published(wlp)
    frames = bench.browse("frames", site, f"{fragment}&tab=timeline")
    p95, longest = frames["p95_ms"], frames["longest_task_ms"]
    result = f"{frames['on_time']:.0%} of frames on time"
    yield Row(f"95th percentile of a frame, {subject}", f"{p95:.1f} ms", "60 Hz", result, "16 ms", p95 < 16)
    # Chromium reports no task shorter than 50 ms.
    ours = f"{longest:.0f} ms" if longest else "under 50 ms"
    yield Row(f"longest task while chunks load, {subject}", ours, "", "", "100 ms", longest <= 100)


def frames(bench: Bench) -> Iterator[Row]:
    yield from frame_rows(bench, bench.wlp(bench.large()), events(bench.large()))


def rocprof(bench: Bench) -> Iterator[Row]:
    def work_done(trace: Path) -> list[int]:
        """Totals that both vendors' tables define alike."""
        stats = [bench.warplens, "stats", bench.wlp(trace), "--format", "json", "--table"]
        tables = (json.loads(output([*map(str, stats), table]))["rows"] for table in ("api", "ranges"))
        return [sum(row["total_ns"] for row in rows) for rows in tables]

    theirs = bench.convert(bench.large())
    beside = f"nsys export: {duration(theirs.seconds)}, {size(theirs.peak_bytes)}"
    for form in amd.WRITERS:
        trace = bench.inputs.amd(bench.large_events, form)
        ours = bench.convert(trace)
        if work_done(trace) != work_done(bench.large()):
            raise RuntimeError(f"the {form} gives other totals than the export that it was derived from")
        time, peak = ours.seconds / theirs.seconds, ours.peak_bytes / theirs.peak_bytes
        what, result = f"`convert`, rocprofv3 {form}", f"{time:.2f}× the time, {peak:.2f}× the memory"
        yield Row(
            what, f"{duration(ours.seconds)}, {size(ours.peak_bytes)}", beside, result, "2×", max(time, peak) <= 2
        )


def ranks(bench: Bench) -> Iterator[Row]:
    def measure(count: int) -> dict[str, float]:
        parts = bench.parts(bench.inputs.ranks(count))
        merged = bench.work / f"ranks-{count}.wlp"
        merge = cost([bench.warplens, "merge", *parts, "-o", merged]).seconds
        return {"`merge`": merge, "first screen": bench.browse("first-screen", *bench.published(merged))["seconds"]}

    few, many = bench.rank_counts
    before, after = measure(few), measure(many)
    for what, seconds in after.items():
        growth, beside = seconds / before[what], f"{few:,} ranks: {duration(before[what])}"
        result, target = f"{growth:.1f}× the time", f"{many / few:g}×"
        yield Row(f"{what}, {many:,} ranks", duration(seconds), beside, result, target, growth <= many / few)
    yield from frame_rows(bench, bench.work / f"ranks-{many}.wlp", f"{many:,} ranks")
