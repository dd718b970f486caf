"""The rows of the benchmark's table: each function measures warplens and its peer."""

import filecmp
import gzip
import json
import shutil
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import amd
from .inputs import Inputs, count_events
from .measure import Cost, cost, output, repeated, run, served, warm

NSYS_REPORTS = "cuda_gpu_kern_sum,cuda_api_sum,cuda_gpu_mem_time_sum,nvtx_sum,nvtx_gpu_proj_sum"
BROWSER_SCRIPT = Path(__file__).with_name("browser.mjs")
MEGABYTE = 1_000_000
THREAD_COUNTS = (1, 2, 7)


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    beside: str
    result: str
    target: str
    met: bool | None


@dataclass
class Bench:
    """What the rows share: the programs, the sizes, and measurements that several of them use."""

    warplens: Path
    scan: Path
    nsys: Path
    perfetto: Path
    inputs: Inputs
    work: Path
    large_events: int
    huge_events: int
    rank_counts: list[int]
    _conversions: dict[Path, Cost] = field(default_factory=dict)
    _nsys_costs: dict[Path, Cost] = field(default_factory=dict)

    def large(self) -> Path:
        return self.inputs.nsys(self.large_events)

    def real_and_large(self) -> list[Path]:
        return list(dict.fromkeys([self.inputs.real(), self.large()]))

    def convert(self, trace: Path) -> Cost:
        if trace not in self._conversions:
            self._conversions[trace] = cost([self.warplens, "convert", warm(trace), "-o", self._wlp_path(trace)])
        return self._conversions[trace]

    def wlp(self, trace: Path) -> Path:
        self.convert(trace)
        return self._wlp_path(trace)

    def nsys_stats(self, trace: Path) -> Cost:
        if trace not in self._nsys_costs:
            # On a copy, because nsys may add to the database.
            copy = shutil.copyfile(trace, self.work / "nsys.sqlite")
            self._nsys_costs[trace] = cost([self.nsys, "stats", "--report", NSYS_REPORTS, copy])
        return self._nsys_costs[trace]

    def published(self, wlp: Path) -> tuple[Path, str]:
        """A site with this run, and the fragment of the run's URL."""
        site = self.work / f"{wlp.stem}-site"
        if not site.exists():
            run([self.warplens, "publish", wlp, "--site", site, "--commit", "0" * 40, "--branch", "main"])
        (record,) = site.glob("runs/*/*.json")
        return site, f"#v=1&run={record.stem}"

    def browse(self, task: str, folder: Path, fragment: str) -> dict[str, float]:
        """The median of each figure that browser.mjs prints."""
        with served(self.warplens, folder) as url:
            runs = repeated(lambda: json.loads(output(["node", BROWSER_SCRIPT, task, url + fragment])))
        return {figure: statistics.median(each[figure] for each in runs) for figure in runs[0]}

    def _wlp_path(self, trace: Path) -> Path:
        return self.work / f"{trace.stem}.wlp"


def events(trace: Path) -> str:
    return f"{count_events(trace) / 1e6:.1f} million events"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def size(count: float) -> str:
    return f"{count / MEGABYTE:,.{0 if count >= 10 * MEGABYTE else 2}f} MB"


def race(what: str, ours: float, peer: str, theirs: float, target: int) -> Row:
    ratio = theirs / ours
    return Row(
        what, duration(ours), f"{peer}: {duration(theirs)}", f"{ratio:.1f}× as fast", f"{target}×", ratio >= target
    )


def convert(bench: Bench) -> Iterator[Row]:
    for trace in bench.real_and_large():
        ours, theirs = bench.convert(trace), bench.nsys_stats(trace)
        yield race(f"`convert`, {events(trace)}", ours.seconds, "`nsys stats`", theirs.seconds, 20)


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
    yield Row("downloaded for the first screen", size(ours["bytes"]), "", "", "1 MB", ours["bytes"] < MEGABYTE)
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
    def part(trace: Path) -> Path:
        path = bench.work / f"{trace.parent.name}-{trace.stem}.wlp"
        run([bench.warplens, "convert", trace, "-o", path])
        return path

    def measure(count: int) -> dict[str, float]:
        with ThreadPoolExecutor(max_workers=4) as pool:
            parts = list(pool.map(part, bench.inputs.ranks(count)))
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


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "convert": convert,
    "scan": scan,
    "memory": memory,
    "huge": huge,
    "size": file_size,
    "threads": threads,
    "stored": stored,
    "first-screen": first_screen,
    "frames": frames,
    "rocprof": rocprof,
    "ranks": ranks,
}
