"""What the rows of the benchmark's table share."""

import json
import shutil
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .inputs import Inputs, count_events
from .measure import Cost, cost, output, repeated, run, served, warm

NSYS_REPORTS = "cuda_gpu_kern_sum,cuda_api_sum,cuda_gpu_mem_time_sum,nvtx_sum,nvtx_gpu_proj_sum"
BROWSER_SCRIPT = Path(__file__).with_name("browser.mjs")
MEGABYTE = 1_000_000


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

    def parts(self, traces: list[Path]) -> list[Path]:
        """Converts the ranks of a run apart."""

        def part(trace: Path) -> Path:
            path = self.work / f"{trace.parent.name}-{trace.stem}.wlp"
            run([self.warplens, "convert", trace, "-o", path])
            return path

        with ThreadPoolExecutor(max_workers=4) as pool:
            return list(pool.map(part, traces))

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
