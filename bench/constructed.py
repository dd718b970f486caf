"""Constructed inputs, for sizes and shapes of which the project has no recording."""

import gzip
import json
import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures"
COUNTER_LAUNCHES = 100_000
MESSAGES = 1_024_000
KERNELS_IN_A_STEP = 20_000
BUILD_LOG_BYTES, COMPILED_KERNELS = 200_000_000, 20_000
MICROSECOND = 1_000
# How nsys packs a process and a thread into one id.
PROCESS = 1 << 48 | 1000 << 24
THREAD = PROCESS | 1000
PUSH_POP = 59

Fields = dict[str, int | str | None]
Event = tuple[str, Fields]


def write_export(path: Path, template: str, events: Iterator[Event]) -> None:
    """Takes the tables and names of a recorded export, and replaces its events."""
    path.write_bytes(gzip.decompress((FIXTURES / "nsys" / template).read_bytes()))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        tables = "SELECT name FROM sqlite_master WHERE name GLOB 'CUPTI_*' OR name GLOB 'MPI_*' OR name = 'NVTX_EVENTS'"
        for (table,) in database.execute(tables).fetchall():
            # Without its constraints, so that an event needs only the columns that matter.
            database.execute(f"CREATE TABLE bare AS SELECT * FROM {table} LIMIT 0")
            database.execute(f"DROP TABLE {table}")
            database.execute(f"ALTER TABLE bare RENAME TO {table}")
        ids: dict[str, int] = {}
        for table, fields in events:
            for column, value in fields.items():
                if isinstance(value, str):
                    if value not in ids:
                        ids[value] = 1_000_000 + len(ids)
                        database.execute("INSERT INTO StringIds VALUES (?, ?)", [ids[value], value])
                    fields[column] = ids[value]
            columns, marks = ", ".join(f'"{column}"' for column in fields), ", ".join("?" * len(fields))
            database.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", list(fields.values()))


def nvtx(name: str, start: int, end: int | None, thread: int = THREAD) -> Event:
    return "NVTX_EVENTS", {"start": start, "end": end, "eventType": PUSH_POP, "textId": name, "globalTid": thread}


def launch(name: str, start: int, stream: int = 7) -> Iterator[Event]:
    call: Fields = {"start": start, "end": start + 3_000, "correlationId": start // 1_000}
    yield "CUPTI_ACTIVITY_KIND_RUNTIME", call | {"globalTid": THREAD, "nameId": "cudaLaunchKernel"}
    place = {"start": start + 4_000, "end": start + 24_000, "deviceId": 0, "streamId": stream, "globalPid": PROCESS}
    yield "CUPTI_ACTIVITY_KIND_KERNEL", call | place | {"demangledName": name, "shortName": name}


def stepped(steps: int, inside: Callable[[int, int], Iterator[Event]]) -> Iterator[Event]:
    for step in range(steps):
        start = step * 100 * MICROSECOND
        yield nvtx("STEP", start, start + 90 * MICROSECOND)
        yield from inside(step, start + MICROSECOND)


def left_open(_: int, start: int) -> Iterator[Event]:
    yield nvtx("FORGOTTEN", start, None)
    yield from launch("solve", start + MICROSECOND)


# What one step of each unusual trace holds.
SHAPES: dict[str, Callable[[int, int], Iterator[Event]]] = {
    "streams": lambda step, start: launch("solve", start, stream=step + 1),
    "kernel names": lambda step, start: launch(f"kernel_{random.Random(step).getrandbits(48):x}", start),
    "ranges left open": left_open,
}


def shaped(shape: str, steps: int, path: Path) -> None:
    write_export(path, "euler/base-1.sqlite.gz", stepped(steps, SHAPES[shape]))


def ring_rank(rank: int, ranks: int, steps: int) -> Iterator[Event]:
    """In each step it computes, and exchanges a message with each neighbour. Rank 0 is late."""
    thread, luck, step_ns = (1 << 48 | (1000 + rank) << 24) | (1000 + rank), random.Random(rank), 1000 * MICROSECOND
    yield "MPI_RANKS", {"globalTid": thread, "rank": rank}
    yield (
        "MPI_COMMUNICATORS",
        {"rank": rank, "timestamp": 0, "commHandle": 1, "parentHandle": 0, "localRank": rank, "size": ranks},
    )
    for step in range(steps):
        start, end = step * step_ns, (step + 1) * step_ns - MICROSECOND
        now = start + (800 if rank == 0 else 500) * MICROSECOND + luck.randrange(50 * MICROSECOND)
        yield nvtx("STEP", start, end, thread)
        yield nvtx("SOLVE", start + 1, now, thread)
        posts = [(name, (rank + side) % ranks) for name in ("MPI_Irecv", "MPI_Isend") for side in (-1, 1)]
        for request, (name, peer) in enumerate(posts, 1):
            call: Fields = {"start": now, "end": now + 900, "globalTid": thread, "textId": name}
            message: Fields = {"commHandle": 1, "tag": 0, "remoteRank": peer, "size": 4096, "requestHandle": request}
            yield "MPI_P2P_EVENTS", call | message
            now += MICROSECOND
        done = start + (870 if rank in (0, 1, ranks - 1) else 570) * MICROSECOND
        for request in range(1, 5):
            wait: Fields = {"start": now, "end": done, "textId": "MPI_Waitall"}
            yield "MPI_START_WAIT_EVENTS", wait | {"globalTid": thread, "requestHandle": request}
        reduce: Fields = {"start": done + 1, "end": end - 1, "textId": "MPI_Allreduce"}
        yield "MPI_COLLECTIVES_EVENTS", reduce | {"globalTid": thread, "commHandle": 1, "size": 8}


def ring(ranks: int, messages: int, folder: Path) -> None:
    folder.mkdir()
    for rank in range(ranks):
        events = ring_rank(rank, ranks, messages // ranks // 2)
        write_export(folder / f"rank{rank:04}.sqlite", "chain/main-2.sqlite.gz", events)


def many_launches(layout: str, folder: Path) -> None:
    """The three launches of a counter fixture, repeated under new numbers."""
    for source in (FIXTURES / "counters" / layout).rglob("*.csv"):
        header, *rows = source.read_text().splitlines()
        titles = header.replace('"', "").split(",")
        column = next((titles.index(title) for title in ("ID", "Dispatch_Id") if title in titles), None)
        path = folder / source.relative_to(FIXTURES / "counters" / layout)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            print(header, file=file)
            for repeat in range(1 if column is None else COUNTER_LAUNCHES // 3 + 1):
                file.writelines(f"{row}\n" for row in renumbered(rows, column, 3 * repeat))


def renumbered(rows: list[str], column: int | None, offset: int) -> Iterator[str]:
    for row in rows:
        fields = row.split(",")
        number = "" if column is None else fields[column].strip('"')
        if column is not None and number.isdigit():
            fields[column] = fields[column].replace(number, str(int(number) + offset))
            yield ",".join(fields)
        elif offset == 0:
            yield row


def long_build(path: Path) -> None:
    """A verbose build: each kernel has a name of its own, and the commands of other files lie between them."""
    command = "nvcc -O3 " + " ".join(f"-I/opt/library-{number}/include" for number in range(8)) + " -c solver.cu\n"
    with path.open("w") as file:
        for number in range(COMPILED_KERNELS):
            name = f"_Z8assembleIdLi{number}EEvPT_PKS0_i"
            file.write(command * (BUILD_LOG_BYTES // COMPILED_KERNELS // len(command)))
            file.write(f"ptxas info    : Compiling entry function '{name}' for 'sm_90'\n")
            file.write(f"ptxas info    : Function properties for {name}\n")
            file.write("    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n")
            file.write(f"ptxas info    : Used {32 + number % 200} registers, used 0 barriers\n")


def crowded_steps(path: Path, strays: int) -> None:
    """A PyTorch trace of six steps, each with many small kernels and this many further ones among them."""
    # Written as it goes, since a child's peak memory starts from this process's.
    with path.open("w") as file:

        def write(kind: str, name: str, start: int, length: int, **place: object) -> None:
            print(
                json.dumps({"ph": "X", "cat": kind, "name": name, "ts": start, "dur": length, **place}), ",", file=file
            )

        print('{"traceEvents": [', file=file)
        now = 0
        for _ in range(6):
            began = now
            for number in range(KERNELS_IN_A_STEP):
                is_stray = number % 1000 == 500 and number // 1000 < strays
                for name, length in [(f"kernel_{'abcdefg'[number % 7]}", 2), *[("stray", 200)] * is_stray]:
                    write("kernel", name, now, length, pid=0, tid=7, args={"device": 0, "stream": 7})
                    now += length + 1
            write("user_annotation", "STEP", began, now - began, pid=9, tid=1)
        print('{"ph": "M", "name": "process_name", "pid": 9, "args": {"name": "constructed"}}]}', file=file)
