"""Rewrites an nsys export as rocprofv3 7.0 would have written the same events, with the records' usual bulk."""

import csv
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TextIO

PID = 4242
GPU = "AMD Instinct MI300X"
GUID = "00000000-0000-7000-8000-000000000000"
DIRECTIONS = ["MEMORY_COPY_HOST_TO_DEVICE", "MEMORY_COPY_DEVICE_TO_HOST", "MEMORY_COPY_DEVICE_TO_DEVICE"]
RANGE_KIND, API_KIND = "MARKER_CORE_RANGE_API", "HIP_RUNTIME_API_EXT"
# Above every id in the export.
FILL_ID = 1_000_000
# How long the machine has been up, in nanoseconds.
UP = 10**13

# Times count from boot, grids count work-items, fills are kernels, and ranges have ids among those of calls.
VIEWS = f"""
    CREATE TEMP TABLE names (id INTEGER PRIMARY KEY, name);
    INSERT INTO names SELECT id, value FROM StringIds WHERE id IN (SELECT demangledName FROM CUPTI_ACTIVITY_KIND_KERNEL);
    INSERT INTO names VALUES ({FILL_ID}, '__amd_rocclr_fillBufferAligned');
    CREATE TEMP TABLE functions (id INTEGER PRIMARY KEY, name);
    INSERT INTO functions SELECT id, 'hip' || substr(value, iif(value LIKE 'cuda%', 5, 3)) FROM StringIds
        WHERE id IN (SELECT nameId FROM CUPTI_ACTIVITY_KIND_RUNTIME);
    UPDATE functions SET name = substr(name, 1, instr(name, '_v') - 1) WHERE instr(name, '_v');

    CREATE TEMP VIEW kernels (link, t0, t1, name_id, stream, registers, lds, bx, by_, bz, gx, gy, gz) AS
        SELECT correlationId * 2, start + {UP}, "end" + {UP}, demangledName, streamId, registersPerThread,
            staticSharedMemory, blockX, blockY, blockZ, gridX * blockX, gridY * blockY, gridZ * blockZ
        FROM CUPTI_ACTIVITY_KIND_KERNEL
        UNION ALL SELECT correlationId * 2, start + {UP}, "end" + {UP}, {FILL_ID}, streamId, 8, 0, 256, 1, 1, 256, 1, 1
        FROM CUPTI_ACTIVITY_KIND_MEMSET;
    CREATE TEMP VIEW copies (link, t0, t1, direction, stream, bytes, source, destination) AS
        SELECT correlationId * 2, start + {UP}, "end" + {UP}, min(copyKind - 1, 2), streamId, bytes,
            copyKind <> 1, copyKind <> 2
        FROM CUPTI_ACTIVITY_KIND_MEMCPY;
    CREATE TEMP VIEW calls (link, t0, t1, name_id) AS
        SELECT correlationId * 2, start + {UP}, "end" + {UP}, nameId FROM CUPTI_ACTIVITY_KIND_RUNTIME;
    CREATE TEMP VIEW ranges (link, t0, t1, name) AS
        SELECT rowid * 2 + 1, start + {UP}, coalesce("end", start) + {UP}, text FROM NVTX_EVENTS;
"""


def rewrite(export: Path, form: str, folder: Path) -> None:
    folder.mkdir()
    with closing(sqlite3.connect(export)) as database:
        database.executescript(VIEWS)
        WRITERS[form](database, folder)


def write_csv(database: sqlite3.Connection, folder: Path) -> None:
    times = "Correlation_Id Start_Timestamp End_Timestamp"
    api_header = f"Domain Function Process_Id Thread_Id {times}"
    direction = f"json_extract('{json.dumps(DIRECTIONS)}', '$[' || direction || ']')"
    files = {
        "agent_info": (
            "Node_Id Logical_Node_Id Agent_Type Simd_Count Name Product_Name",
            f"VALUES (0, 0, 'CPU', 0, 'CPU', 'CPU'), (1, 1, 'GPU', 1216, 'gfx942', '{GPU}')",
        ),
        "kernel_trace": (
            f"""Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name {times} LDS_Block_Size
                Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z
                Grid_Size_X Grid_Size_Y Grid_Size_Z""",
            f"""SELECT 'KERNEL_DISPATCH', 'Agent 1', 1, stream, {PID}, link, name_id, name, link, t0, t1, lds, 0,
                registers, 0, 32, bx, by_, bz, gx, gy, gz FROM kernels CROSS JOIN names ON id = name_id""",
        ),
        "memory_copy_trace": (
            f"Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id {times}",
            f"""SELECT 'MEMORY_COPY', {direction}, stream, 'Agent ' || source, 'Agent ' || destination, link, t0, t1
                FROM copies""",
        ),
        "hip_api_trace": (
            api_header,
            f"SELECT '{API_KIND}', name, {PID}, {PID}, link, t0, t1 FROM calls CROSS JOIN functions ON id = name_id",
        ),
        "marker_api_trace": (api_header, f"SELECT '{RANGE_KIND}', name, {PID}, {PID}, link, t0, t1 FROM ranges"),
    }
    for kind, (header, query) in files.items():
        with (folder / f"{PID}_{kind}.csv").open("w", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
            writer.writerow(header.split())
            writer.writerows(database.execute(query))


def write_rocpd(database: sqlite3.Connection, folder: Path) -> None:
    # Event ids are 4 * link plus the kind of row. Strings of our own follow the export's ids.
    own = [API_KIND, RANGE_KIND, "KERNEL_DISPATCH", "MEMORY_COPY", "roctxThreadRangeA", *DIRECTIONS]
    api, marker, dispatch, copy, range_name, direction = range(FILL_ID, FILL_ID + 6)
    own_rows = " ".join(f"UNION ALL SELECT {FILL_ID + index}, '{text}'" for index, text in enumerate(own))
    where = f"1, {PID}, {PID}"
    tables = {
        "metadata": ("tag value", "VALUES (1, 'schema_version', '3')"),
        "string": ("string", f"SELECT id, name FROM functions {own_rows}"),
        "info_node": ("hash machine_id hostname", "VALUES (1, 1, 'machine', 'node')"),
        "info_process": ("nid pid command environment", f"VALUES ({PID}, 1, {PID}, 'simulation', '{{}}')"),
        "info_thread": ("nid pid tid name", f"VALUES ({PID}, {where}, NULL)"),
        "info_agent": (
            "nid pid type absolute_index logical_index type_index uuid name product_name",
            f"VALUES (0, 1, {PID}, 'CPU', 0, 0, 0, 0, 'CPU', 'CPU'), (1, 1, {PID}, 'GPU', 1, 1, 0, 1, 'gfx942', '{GPU}')",
        ),
        "info_kernel_symbol": (
            "nid pid kernel_name display_name sgpr_count arch_vgpr_count accum_vgpr_count",
            f"""SELECT id, 1, {PID}, name || '.kd', name, 32, max(registers), 0
                FROM kernels CROSS JOIN names ON id = name_id GROUP BY id""",
        ),
        "event": (
            "category_id stack_id parent_stack_id correlation_id call_stack line_info extdata",
            f"""SELECT link * 4, {api}, link, link, 0, '{{}}', '{{}}', '{{}}' FROM calls
                UNION ALL SELECT link * 4 + 1, {dispatch}, link, link, 0, '{{}}', '{{}}', '{{}}' FROM kernels
                UNION ALL SELECT link * 4 + 2, {copy}, link, link, 0, '{{}}', '{{}}', '{{}}' FROM copies
                UNION ALL SELECT link * 4, {marker}, link, link, 0, '{{}}', '{{}}', json_object('message', name)
                FROM ranges""",
        ),
        "region": (
            "nid pid tid start end name_id event_id",
            f"""SELECT link, {where}, t0, t1, name_id, link * 4 FROM calls
                UNION ALL SELECT link, {where}, t0, t1, {range_name}, link * 4 FROM ranges""",
        ),
        "kernel_dispatch": (
            """nid pid tid agent_id kernel_id dispatch_id queue_id stream_id start end private_segment_size
                group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y
                grid_size_z event_id""",
            f"""SELECT link, {where}, 1, name_id, link, 1, stream, t0, t1, 0, lds, bx, by_, bz, gx, gy, gz, link * 4 + 1
                FROM kernels""",
        ),
        "memory_copy": (
            "nid pid tid start end name_id dst_agent_id src_agent_id size queue_id stream_id event_id",
            f"""SELECT link, {where}, t0, t1, {direction} + direction, destination, source, bytes, 0, stream, link * 4 + 2
                FROM copies""",
        ),
    }
    database.execute("ATTACH ? AS rocpd", [str(folder / f"{PID}_results.db")])
    database.executescript("PRAGMA rocpd.journal_mode = OFF; PRAGMA rocpd.synchronous = OFF")
    for kind, (header, query) in tables.items():
        table, columns = f"rocpd_{kind}_{GUID.replace('-', '_')}", ", ".join(f'"{name}"' for name in header.split())
        database.executescript(f"""
            CREATE TABLE rocpd.{table} (id INTEGER PRIMARY KEY, guid TEXT DEFAULT '{GUID}', {columns});
            INSERT INTO rocpd.{table} (id, {columns}) SELECT * FROM ({query}) ORDER BY 1;
            CREATE VIEW rocpd.rocpd_{kind} AS SELECT * FROM {table};
        """)


def write_json(database: sqlite3.Connection, folder: Path) -> None:
    functions = dict(database.execute("SELECT id, name FROM functions"))
    kinds = {
        API_KIND: [functions.get(index, "") for index in range(max(functions) + 1)],
        RANGE_KIND: ["roctxThreadRangeA"],
        "KERNEL_DISPATCH": ["KERNEL_DISPATCH_COMPLETE"],
        "MEMORY_COPY": DIRECTIONS,
    }
    symbols = "SELECT id, name, max(registers) FROM kernels CROSS JOIN names ON id = name_id GROUP BY id"
    header = {
        "metadata": {"pid": PID, "command": ["simulation"]},
        "agents": [
            {"id": {"handle": node}, "type": node + 1, "logical_node_id": node, "logical_node_type_id": 0}
            | {"product_name": name}
            for node, name in enumerate(["CPU", GPU])
        ],
        "kernel_symbols": [
            {"kernel_id": kernel, "kernel_name": f"{name}.kd", "formatted_kernel_name": name}
            | {"sgpr_count": 32, "arch_vgpr_count": registers, "accum_vgpr_count": 0}
            for kernel, name, registers in database.execute(symbols)
        ],
    }

    def records(kind: str, operation: str, view: str, more: str = "") -> str:
        return f"""SELECT json_object('size', 184, 'kind', {list(kinds).index(kind)}, 'operation', {operation},
            'thread_id', {PID}, 'correlation_id', json_object('internal', link, 'external', 0),
            'start_timestamp', t0, 'end_timestamp', t1 {more}) FROM {view}"""

    def write_array(file: TextIO, key: str, query: str) -> None:
        file.write(f'"{key}":[')
        file.writelines(f",{item}" if index else item for index, (item,) in enumerate(database.execute(query)))
        file.write("]")

    stream = ", 'stream_id', json_object('handle', stream)"
    dispatch = f""", 'dispatch_info', json_object('size', 72, 'agent_id', json_object('handle', 1),
        'queue_id', json_object('handle', 1), 'kernel_id', name_id, 'dispatch_id', link, 'private_segment_size', 0,
        'group_segment_size', lds, 'workgroup_size', json_object('x', bx, 'y', by_, 'z', bz),
        'grid_size', json_object('x', gx, 'y', gy, 'z', gz)) {stream}"""
    transfer = f""", 'dst_agent_id', json_object('handle', destination),
        'src_agent_id', json_object('handle', source), 'bytes', bytes {stream}"""
    buffers = {
        "kernel_dispatch": records("KERNEL_DISPATCH", "0", "kernels", dispatch),
        "hip_api": records(API_KIND, "name_id", "calls"),
        "marker_api": records(RANGE_KIND, "0", "ranges"),
        "memory_copy": records("MEMORY_COPY", "direction", "copies", transfer),
    }
    with (folder / f"{PID}_results.json").open("w") as file:
        file.write('{"rocprofiler-sdk-tool":[' + json.dumps(header).removesuffix("}"))
        names = [{"kind": kind, "operations": operations} for kind, operations in kinds.items()]
        file.write(f',"strings":{{"buffer_records":{json.dumps(names)},')
        write_array(file, "marker_api", "SELECT json_object('key', link, 'value', name) FROM ranges")
        for index, (key, query) in enumerate(buffers.items()):
            file.write("," if index else '},"buffer_records":{')
            write_array(file, key, query)
        file.write("}}]}")


WRITERS: dict[str, Callable[[sqlite3.Connection, Path], None]] = {
    "CSV": write_csv,
    "rocpd": write_rocpd,
    "JSON": write_json,
}
