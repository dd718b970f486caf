//! NVIDIA Nsight Systems: its SQLite export, and its reports by way of the user's `nsys`.

mod counters;
mod cuda;
mod export;
mod gpus;
mod host;
mod metadata;
mod mpi;
mod nvtx;
mod report;
mod samples;

use anyhow::Result;
use warplens_profile::{Diagnostics, Part, Profile, ProfileBuilder, TrackKind};

use self::export::Export;
use self::gpus::Gpus;
pub use self::report::{REPORT, STREAM};
use super::sqlite::Database;
use super::{Format, Reader, limits};

pub const EXPORT: Format = Format {
    name: "the Nsight Systems export",
    name_words: &["sqlite", "sqlite3", "db"],
    recognise: |input| input.has_tables(&["StringIds"]),
    reader: Reader::File(|input, _| read(input.database()?)),
};

/// Tables of events that have no place in the model, by the start of their names.
const UNREAD_TABLES: &[(&str, &str)] = &[
    ("CUBLAS_EVENTS", "cuBLAS calls are not read, though their kernels are"),
    ("CUDNN_EVENTS", "cuDNN calls are not read, though their kernels are"),
    ("OPENMP_EVENT_KIND_", "OpenMP runtime events are not read, though offloaded kernels are"),
    ("CUDA_UM_", "page faults of unified memory are not read, though the copies that they cause are"),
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
    if profile.parts.is_empty() {
        // Even a recording of nothing makes a report, which says what to record.
        profile.parts.push(Part::default());
    }
    metadata::describe(&export, &gpus, &declarations.thread_names, &mut profile)?;
    count_unread(&export, &mut profile.diagnostics)?;
    if profile.parts.iter().all(|part| part.tracks_of(TrackKind::Gpu).next().is_none()) {
        profile.diagnostics.note("no GPU work was recorded: if the program uses a GPU, add cuda to nsys's --trace");
    }
    Ok(profile)
}

fn count_unread(export: &Export, diagnostics: &mut Diagnostics) -> Result<()> {
    for (prefix, message) in UNREAD_TABLES {
        for table in export.database.table_names().filter(|table| table.starts_with(prefix)) {
            export.database.select(table, &["start"]).rows(|_| {
                diagnostics.count(message, 1);
                Ok(())
            })?;
        }
    }
    Ok(())
}
