//! Nsight Systems' own files. NVIDIA does not document their bytes, so the user's `nsys` exports them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, bail};
use warplens_profile::Profile;

use super::metadata::Origin;
use crate::sqlite::Database;
use crate::{Format, Input, Notice, Reader};

const NOTE_BYTES: u64 = 1 << 16;
const TIME_SHAPE: &[u8] = b"0000-00-00T00:00:00";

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
        let why = format!("its export {} was read in its place", file_name(&beside.path));
        input.host.notify(Notice::PassedOver { path: input.path.clone(), why });
        return super::read(beside.database()?);
    }
    let export = input.host.export_report(&input.path, &input.plain_file()?)?;
    super::read(Database::open((*export).as_ref(), &input.host)?)
}

/// The export that `--stats=true` or `nsys stats` left. Exporting takes most of the time, so nsys uses it again too.
fn export_beside(report: &Input) -> Option<Input> {
    let export = Input::open(&report.path.with_extension("sqlite"), &report.host).ok()?;
    ((super::EXPORT.recognise)(&export).ok()? && is_export_of(&export, report)).then_some(export)
}

/// Whether `export` holds all of this very recording, and not an earlier one of the same name.
///
/// A report ends with a note of when it was recorded, and an export has that time too. Without such a note, the export
/// must be newer and name the report as its source.
pub fn is_export_of(export: &Input, report: &Input) -> bool {
    let check = || -> Result<bool> {
        let origin = Origin::of(export.database()?)?;
        let (mut file, mut tail) = (File::open(&report.path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(NOTE_BYTES)))?;
        file.read_to_end(&mut tail)?;
        let is_time = |text: &&[u8]| {
            text.iter().zip(TIME_SHAPE).all(|(byte, shape)| byte == shape || *shape == b'0' && byte.is_ascii_digit())
        };
        let times: Vec<&[u8]> = tail.windows(TIME_SHAPE.len()).filter(is_time).collect();
        let is_newer = export.path.metadata()?.modified()? > file.metadata()?.modified()?;
        let is_same = match &times[..] {
            [] => is_newer && origin.file.is_some_and(|name| Path::new(&name).file_stem() == report.path.file_stem()),
            times => origin.began.iter().any(|began| times.contains(&began.as_bytes())),
        };
        Ok(is_same && !origin.is_partial)
    };
    check().unwrap_or(false)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
