"""Runs programs, and takes their time and peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Command = Sequence[str | Path]
T = TypeVar("T")

MOST_RUNS = 5
# No further run starts once a measurement has taken this long.
ENOUGH_SECONDS = 8


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr, flush=True)


def repeated(measure: Callable[[], T]) -> list[T]:
    started, results = time.perf_counter(), [measure()]
    while len(results) < MOST_RUNS and time.perf_counter() - started < ENOUGH_SECONDS:
        results.append(measure())
    return results


def cost(command: Command) -> Cost:
    """The median time and the highest peak of several runs."""
    runs = repeated(lambda: run(command))
    return Cost(statistics.median(each.seconds for each in runs), max(each.peak_bytes for each in runs))


def run(command: Command, threads: int | None = None) -> Cost:
    environment = os.environ | ({"RAYON_NUM_THREADS": str(threads)} if threads else {})
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command[0]} {command[1]} exited with {process.returncode}: {errors.read()[-500:]}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def output(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def warm(path: Path) -> Path:
    """Reads a file or folder into the page cache, so that whoever goes first does not wait for the disk."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb") as stream:
            while stream.read(1 << 20):
                pass
    return path


@contextmanager
def served(warplens: Path, folder: Path) -> Iterator[str]:
    """Serves a folder on loopback, and gives its URL."""
    with subprocess.Popen(
        [warplens, "serve", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
