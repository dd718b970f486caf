//! Nsight Systems' own files. NVIDIA does not document their bytes, so the user's `nsys` exports them.

use std::path::Path;

use anyhow::{Result, bail};
use warplens_profile::Profile;

use crate::sqlite::Database;
use crate::{Format, Input, Notice, Reader};

/// A `.nsys-rep`, or the older `.qdrep`.
pub const REPORT: Format = Format {
    name: "the Nsight Systems report",
    name_words: &["nsys", "rep", "qdrep"],
    recognise: |input| Ok(input.head().starts_with(b"NVIDIA Tegra Profiler Report")),
    reader: Reader::File(read),
};

/// What nsys leaves where it cannot make the report.
pub const STREAM: Format = Format {
    name: "the Nsight Systems stream",
    name_words: &["qdstrm"],
    recognise: |input| Ok(input.head().get(8..).is_some_and(|rest| rest.starts_with(b"NVIDIA Nsight Systems Stream"))),
    reader: Reader::File(|input| {
        let (name, report) = (file_name(&input.path), file_name(&input.path.with_extension("nsys-rep")));
        bail!(
            "nsys left this raw stream unfinished: on the machine that recorded it, run `QdstrmImporter -i {name}` \
             (from nsys's host-linux-x64 folder) and then `nsys export --type sqlite {report}`"
        )
    }),
};

fn read(input: &Input) -> Result<Profile> {
    if let Some(beside) = export_beside(input) {
        let why = format!("its export {} is newer, and was read in its place", file_name(&beside.path));
        input.host.notify(Notice::PassedOver { path: input.path.clone(), why });
        return super::read(beside.database()?);
    }
    let export = input.host.export_report(&input.path, &input.plain_file()?)?;
    super::read(Database::open((*export).as_ref(), &input.host)?)
}

/// The export that `--stats=true` or `nsys stats` left. Exporting takes most of the time, so nsys uses it again too.
fn export_beside(report: &Input) -> Option<Input> {
    let (path, modified) = (report.path.with_extension("sqlite"), |path: &Path| path.metadata().ok()?.modified().ok());
    let export = Input::open(&path, &report.host).ok().filter(|_| modified(&path) > modified(&report.path))?;
    (super::EXPORT.recognise)(&export).ok()?.then_some(export)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
