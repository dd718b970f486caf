//! NVIDIA Nsight Systems: its SQLite export, and its reports by way of the user's `nsys`.

mod counters;
mod cuda;
mod export;
mod gpus;
mod host;
mod metadata;
mod mpi;
mod nccl;
mod nvtx;
mod report;
mod samples;
mod scheduling;
mod transfers;

use anyhow::Result;
use warplens_profile::{Diagnostics, Part, Profile, ProfileBuilder, TrackKind};

use self::export::Export;
use self::gpus::Gpus;
pub use self::report::{REPORT, STREAM, is_export_of};
use super::sqlite::Database;
use super::{Format, Reader, limits};

pub const EXPORT: Format = Format {
    name: "the Nsight Systems export",
    name_words: &["sqlite", "sqlite3", "db"],
    recognise: |input| input.has_tables(&["StringIds"]),
    reader: Reader::File(|input| read(input.database()?)),
};

/// Tables of events that have no place in the model, by the start of their names.
const UNREAD_TABLES: &[(&str, &str)] = &[
    ("CUBLAS_EVENTS", "cuBLAS calls are not read, though their kernels are"),
    ("CUDNN_EVENTS", "cuDNN calls are not read, though their kernels are"),
    ("OPENMP_EVENT_KIND_", "OpenMP runtime events are not read, though offloaded kernels are"),
    ("CUDA_UM_", "page faults of unified memory are not read, though the copies that they cause are"),
];

/// The tables of events that are read, or that only repeat those or the profiler's own doings.
const KNOWN_TABLES: &[&str] = &[
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
    "CUPTI_ACTIVITY_KIND_KERNEL",
    "CUPTI_ACTIVITY_KIND_MEMCPY",
    "CUPTI_ACTIVITY_KIND_MEMSET",
    "CUPTI_ACTIVITY_KIND_OPENACC_",
    "CUPTI_ACTIVITY_KIND_OVERHEAD",
    "CUPTI_ACTIVITY_KIND_RUNTIME",
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
    "CUDA_GRAPH_",
    "MPI_",
    "NVTX_EVENTS",
    "OSRT_API",
    "PROFILER_OVERHEAD",
];

fn read(database: Database) -> Result<Profile> {
    let export = Export::open(database)?;
    let gpus = Gpus::read(&export)?;
    let mut builder = ProfileBuilder::default();

    cuda::read(&export, &gpus, &mut builder)?;
    host::read(&export, &mut builder)?;
    let declarations = nvtx::read(&export, &mut builder)?;
    mpi::read(&export, &mut builder)?;
    samples::read(&export, &mut builder)?;
    counters::read(&export, &gpus, &mut builder)?;
    limits::check(&mut builder)?;

    let mut profile = builder.finish();
    host::drop_inner_waits(&mut profile);
    profile.parts.iter_mut().for_each(cuda::drop_local_memory_of_the_context);
    if profile.parts.is_empty() {
        // Even a recording of nothing makes a report, which says what to record.
        profile.parts.push(Part::default());
    }
    metadata::describe(&export, &gpus, &declarations.thread_names, &mut profile)?;
    scheduling::read(&export, &mut profile)?;
    transfers::read(&export, &mut profile)?;
    nccl::read(&export, &declarations, &mut profile)?;
    for Part { process, gpus: own, .. } in &mut profile.parts {
        let specs = process.devices.iter().filter_map(|it| Some((it.number, gpus.get(process.pid, it.number)?.spec)));
        own.specs.extend(specs);
    }
    count_unread(&export, &mut profile.diagnostics)?;
    if profile.parts.iter().all(|part| part.tracks_of(TrackKind::Gpu).next().is_none()) {
        profile.diagnostics.note("no GPU work was recorded: if the program uses a GPU, add cuda to nsys's --trace");
    }
    Ok(profile)
}

/// A table of events is one with a start and an end. Each release of nsys adds some.
fn count_unread(export: &Export, diagnostics: &mut Diagnostics) -> Result<()> {
    let database = &export.database;
    for table in database.table_names().filter(|table| !KNOWN_TABLES.iter().any(|known| table.starts_with(known))) {
        let named = UNREAD_TABLES.iter().find(|(prefix, _)| table.starts_with(prefix));
        if let Some((_, message)) = named {
            diagnostics.count(message, database.count(table)?);
        } else if database.has_column(table, "start") && database.has_column(table, "end") {
            // The name is published, so it must look like one of NVIDIA's.
            let is_plain =
                table.len() <= 64 && table.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
            let table_name = if is_plain { format!("the table {table}") } else { "other tables".to_owned() };
            diagnostics
                .count(&format!("events of {table_name} are not read, and were left out"), database.count(table)?);
        }
    }
    Ok(())
}
