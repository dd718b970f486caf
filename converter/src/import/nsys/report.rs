//! Nsight Systems' own files. NVIDIA does not document their bytes, so the user's `nsys` exports them.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail, ensure};
use warplens_profile::Profile;

use crate::import::sqlite::Database;
use crate::import::{Context, Format, Input, Reader};
use crate::output;
use crate::progress::Task;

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
    reader: Reader::File(|input, _| {
        let (name, report) = (file_name(&input.path), file_name(&input.path.with_extension("nsys-rep")));
        bail!(
            "nsys left this raw stream unfinished: on the machine that recorded it, run `QdstrmImporter -i {name}` \
             (from nsys's host-linux-x64 folder) and then `nsys export --type sqlite {report}`"
        )
    }),
};

fn read(input: &Input, context: &Context) -> Result<Profile> {
    let folder = output::temp_dir()?;
    let (report, export) = (folder.path().join("report.nsys-rep"), folder.path().join("export.sqlite"));
    // nsys goes by the extension, and whatever it writes beside the report stays in the temporary folder.
    std::os::unix::fs::symlink(input.plain_file()?.canonicalize()?, &report).context("cannot link to it")?;

    let program = context.nsys.unwrap_or(Path::new("nsys"));
    let mut command = Command::new(program);
    command.args(["export", "--type", "sqlite", "--output"]).arg(&export).arg(&report);
    let task = Task::open_ended(&format!("nsys is exporting {}", file_name(&input.path)));
    let outcome = command.env("TMPDIR", folder.path()).stdin(Stdio::null()).output();
    drop(task);

    let advice = format!("run `nsys export --type sqlite {}` on the machine that recorded it", file_name(&input.path));
    let outcome = match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound && context.nsys.is_none() => {
            bail!("only nsys can read this report, and there is none on PATH: give one with --nsys, or {advice}")
        }
        outcome => outcome.with_context(|| format!("cannot run {}", program.display()))?,
    };
    let said = String::from_utf8_lossy(&outcome.stderr).replace(&*report.to_string_lossy(), &file_name(&input.path));
    let why = said.lines().map(str::trim).rfind(|line| !line.is_empty()).map_or(outcome.status.to_string(), Into::into);
    ensure!(
        outcome.status.success() && export.is_file(),
        "nsys cannot export it ({why}), so it is damaged or from a newer nsys: {advice}"
    );
    super::read(Database::open(&export)?)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
