"""The real trace, and larger inputs derived from it and from the fixtures."""

import gzip
import lzma
import math
import os
import random
import shutil
import sqlite3
import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from . import amd, constructed
from .measure import run, say

REAL_TRACE = Path(__file__).with_name("euler-long.sqlite.xz")
RANGES_PROGRAM = Path(__file__).with_name("ranges.c")
RANK_TRACES = Path(__file__).parent.parent / "fixtures/nsys/euler-mpi/slow-rank2"
EVENT_TABLES = [f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("KERNEL", "MEMCPY", "MEMSET", "RUNTIME")] + ["NVTX_EVENTS"]
RANKS_PER_NODE = 4
PARTS_PER_MILLION = 1_000_000
# How much faster or slower a repeat may run.
PACE_SPREAD = 20_000


class Inputs:
    """Makes each input once, in a folder that later runs reuse."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def real(self) -> Path:
        def unpack(path: Path) -> None:
            with lzma.open(REAL_TRACE) as packed, path.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)

        return self._cached("euler-long.sqlite", unpack)

    def nsys(self, events: int) -> Path:
        """The real trace, repeated until it has at least this many events."""
        repeats = math.ceil(events / count_events(self.real()))
        if repeats <= 1:
            return self.real()
        return self._cached(f"euler-x{repeats}.sqlite", lambda path: repeat(self.real(), repeats, path))

    def amd(self, events: int, form: str) -> Path:
        """The events of `nsys(events)`, in one of `amd.WRITERS`' forms."""
        source = self.nsys(events)
        return self._cached(f"{source.stem}-{form}", lambda path: amd.rewrite(source, form, path))

    def ranks(self, count: int) -> list[Path]:
        folder = self._cached(f"ranks-{count}", lambda path: multiply_ranks(count, path))
        return sorted(folder.iterdir())

    def ring(self, ranks: int, messages: int) -> list[Path]:
        folder = self._cached(f"ring-{ranks}-{messages}", lambda path: constructed.ring(ranks, messages, path))
        return sorted(folder.iterdir())

    def shaped(self, shape: str, steps: int) -> Path:
        return self._cached(f"{shape}-{steps}.sqlite", lambda path: constructed.shaped(shape, steps, path))

    def counters(self, layout: str) -> Path:
        return self._cached(layout, lambda path: constructed.many_launches(layout, path))

    def build_log(self) -> Path:
        return self._cached("build.log", constructed.long_build)

    def report(self, nsys: Path) -> Path:
        """A recording of `ranges.c`."""

        def record(path: Path) -> None:
            program, headers = path.with_name("ranges"), nsys.resolve().parent / "nvtx/include"
            run([os.environ.get("CC", "cc"), "-O2", "-I", headers, RANGES_PROGRAM, "-ldl", "-o", program])
            run([nsys, "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "-o", path, program])

        return self._cached("ranges.nsys-rep", record)

    def _cached(self, name: str, make: Callable[[Path], None]) -> Path:
        path, unfinished = self.folder / name, self.folder / "unfinished"
        if not path.exists():
            say(f"deriving {path}")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            make(unfinished / name)
            (unfinished / name).rename(path)
        return path


def connect(path: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA journal_mode = OFF")
    database.execute("PRAGMA synchronous = OFF")
    return closing(database)


def count_events(export: Path) -> int:
    with connect(export) as database:
        return sum(database.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] for table in EVENT_TABLES)


def repeat(source: Path, repeats: int, path: Path) -> None:
    """Plays the trace again and again, each time at a pace of its own, so that no duration recurs to be compressed."""
    shutil.copyfile(source, path)
    with connect(path) as database:
        database.execute("ATTACH ? AS original", [str(source)])
        ends = " UNION ALL ".join(f'SELECT max("end") AS last FROM original.{table}' for table in EVENT_TABLES)
        (length,) = database.execute(f"SELECT max(last) FROM ({ends})").fetchone()
        (last_id,) = database.execute("SELECT max(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME").fetchone()

        database.execute("CREATE TEMP TABLE repeats (begins, pace, first_id)")
        paces, begins = random.Random(1), length
        for index in range(1, repeats):
            pace = PARTS_PER_MILLION + paces.randint(-PACE_SPREAD, PACE_SPREAD)
            database.execute("INSERT INTO repeats VALUES (?, ?, ?)", [begins, pace, index * last_id])
            begins += length * pace // PARTS_PER_MILLION

        replayed = {time: f'begins + "{time}" * pace / {PARTS_PER_MILLION}' for time in ("start", "end")}
        replayed["correlationId"] = "first_id + correlationId"
        for table in EVENT_TABLES:
            columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
            values = ", ".join(replayed.get(column, column) for column in columns)
            database.execute(f"INSERT INTO main.{table} SELECT {values} FROM repeats CROSS JOIN original.{table}")


def multiply_ranks(count: int, folder: Path) -> None:
    """Copies a real run of four ranks onto as many nodes as it takes, with a GPU for each rank."""
    folder.mkdir()
    originals = [gzip.decompress(path.read_bytes()) for path in sorted(RANK_TRACES.glob("*.sqlite.gz"))]
    for rank in range(count):
        path = folder / f"rank{rank:04}.sqlite"
        path.write_bytes(originals[rank % len(originals)])
        with connect(path) as database:
            database.executescript(f"""
                UPDATE MPI_RANKS SET rank = {rank};
                UPDATE MPI_COMMUNICATORS SET rank = {rank}, localRank = {rank}, size = {count};
                UPDATE MPI_P2P_EVENTS SET remoteRank = remoteRank + {rank - rank % len(originals)};
                UPDATE NVTX_EVENTS SET text = 'MPI Rank {rank}' WHERE text LIKE 'MPI Rank %';
                UPDATE TARGET_INFO_SYSTEM_ENV SET value = 'node-{rank // RANKS_PER_NODE}' WHERE name = 'Hostname';
                UPDATE TARGET_INFO_GPU SET uuid = '{uuid.UUID(int=rank)}';
            """)
