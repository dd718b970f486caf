"""Measures warplens beside its peers, and prints a Markdown table. Exits with 1 if a row could not be measured."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import limits, rows
from .inputs import Inputs
from .measure import say
from .table import Bench, Row

ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "convert": rows.convert,
    "report": rows.report,
    "scan": rows.scan,
    "memory": rows.memory,
    "huge": rows.huge,
    "size": rows.file_size,
    "threads": rows.threads,
    "stored": rows.stored,
    "first-screen": rows.first_screen,
    "frames": rows.frames,
    "aligned": limits.aligned,
    "rocprof": rows.rocprof,
    "ranks": rows.ranks,
    "large-ranks": limits.large_ranks,
    "messages": limits.messages,
    "shapes": limits.shapes,
    "counters": limits.counters,
    "build-log": limits.build_log,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--events", type=float, default=1e7, help="the large trace's size (1e7)")
    parser.add_argument("--huge-events", type=float, default=1e8, help="the huge trace's size (1e8)")
    parser.add_argument("--ranks", type=int, nargs=2, default=[128, 1024], metavar=("FEW", "MANY"), help="(128 1024)")
    paths = parser.add_argument_group("paths, which the script fills in")
    paths.add_argument("--inputs", type=Path, required=True, help="where derived inputs are kept between runs")
    for program in ("warplens", "scan", "nsys", "perfetto"):
        paths.add_argument(f"--{program}", type=Path, required=True)
    return parser.parse_args()


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), os.uname().machine)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return f"Measured on {len(os.sched_getaffinity(0))} cores of {model}, with {memory / 2**30:.0f} GiB of memory."


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    arguments = parse_arguments()
    arguments.inputs.mkdir(parents=True, exist_ok=True)
    print(describe_machine(), end="\n\n")
    print_cells("what", "warplens", "beside", "result", "target", "met")
    print_cells(*["---"] * 6)
    failed = False
    with tempfile.TemporaryDirectory(prefix="work-", dir=arguments.inputs) as work:
        bench = Bench(
            warplens=arguments.warplens,
            scan=arguments.scan,
            nsys=arguments.nsys,
            perfetto=arguments.perfetto,
            inputs=Inputs(arguments.inputs),
            work=Path(work),
            large_events=int(arguments.events),
            huge_events=int(arguments.huge_events),
            rank_counts=arguments.ranks,
        )
        for name in arguments.rows:
            try:
                for row in ROWS[name](bench):
                    met = {True: "yes", False: "**no**", None: ""}[row.met]
                    print_cells(row.what, row.ours, row.beside, row.result, row.target, met)
            except (RuntimeError, subprocess.CalledProcessError) as error:
                # The other rows are still worth having.
                say(f"{name} could not be measured: {error}")
                failed = True
    return int(failed)


sys.exit(main())
