//! What the readers need of this program: a terminal, temporary folders, and NVIDIA's `nsys` and `ncu`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use warplens_import::{Host, Notice, Progress, Scratch};

use crate::output;
use crate::progress::Task;
use crate::temporary::Private;

/// `nsys` is the program to export reports with, if not the one on `PATH`.
pub fn with_nsys(nsys: Option<&Path>) -> Arc<dyn Host> {
    Arc::new(Program { nsys: nsys.map(Path::to_owned) })
}

struct Program {
    nsys: Option<PathBuf>,
}

struct Export {
    path: PathBuf,
    _folder: Private,
}

impl AsRef<Path> for Export {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl Host for Program {
    fn scratch_folder(&self) -> Result<Scratch> {
        Ok(Box::new(Private::new()?))
    }

    fn export_report(&self, path: &Path, content: &Path) -> Result<Scratch> {
        let (folder, name) = (Private::new()?, path.file_name().unwrap_or_default().display().to_string());
        let (report, export) = (link_in(&folder, "report.nsys-rep", content)?, folder.as_ref().join("export.sqlite"));
        let program = self.nsys.as_deref().unwrap_or(Path::new("nsys"));
        let run = |more: &[&str]| {
            let mut command = Command::new(program);
            command.args(["export", "--type", "sqlite"]).args(more).arg("--output").arg(&export).arg(&report);
            command.env("TMPDIR", folder.as_ref()).stdin(Stdio::null()).output()
        };
        let task = Task::open_ended(&format!("nsys is exporting {name}"));
        // The JSON has the sizes of NCCL's calls. An older nsys does not know the flag.
        let outcome = match run(&["--include-json=true"]) {
            Ok(refused) if !refused.status.success() && !export.exists() => run(&[]),
            outcome => outcome,
        };
        drop(task);

        let advice = format!("run `nsys export --type sqlite {name}` on the machine that recorded it");
        let outcome = match outcome {
            Err(error) if error.kind() == ErrorKind::NotFound && self.nsys.is_none() => {
                bail!("only nsys can read this report, and there is none on PATH: give one with --nsys, or {advice}")
            }
            outcome => outcome.with_context(|| format!("cannot run {}", program.display()))?,
        };
        let said = String::from_utf8_lossy(&outcome.stderr).replace(&*report.to_string_lossy(), &name);
        let why =
            said.lines().map(str::trim).rfind(|line| !line.is_empty()).map_or(outcome.status.to_string(), Into::into);
        ensure!(
            outcome.status.success() && export.is_file(),
            "nsys cannot export it ({why}), so it is damaged or from a newer nsys: {advice}"
        );
        Ok(Box::new(Export { path: export, _folder: folder }))
    }

    fn export_counters(&self, path: &Path, content: &Path) -> Result<Scratch> {
        let (folder, name) = (Private::new()?, path.file_name().unwrap_or_default().display().to_string());
        let kind = if name.ends_with(".ncu-repz") { "report.ncu-repz" } else { "report.ncu-rep" };
        let (report, export) = (link_in(&folder, kind, content)?, folder.as_ref().join("export.csv"));
        let mut command = Command::new("ncu");
        command
            .arg("--import")
            .arg(&report)
            .args(["--csv", "--page", "raw", "--print-units", "base"])
            .env("LC_ALL", "C");
        let _task = Task::open_ended(&format!("ncu is exporting {name}"));
        let advice =
            format!("run `ncu --import {name} --csv --page raw > counters.csv` on the machine that recorded it");
        match command.stdin(Stdio::null()).stdout(std::fs::File::create(&export)?).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("only ncu can read this report, and there is none on PATH: {advice}")
            }
            outcome => ensure!(
                outcome.context("cannot run ncu")?.status.success(),
                "ncu cannot export it, so it is damaged or from a newer ncu: {advice}"
            ),
        }
        Ok(Box::new(Export { path: export, _folder: folder }))
    }

    fn progress(&self, title: &str, total: u64) -> Progress {
        let task = Task::counted(title, total);
        Box::new(move |units| task.advance(units))
    }

    fn notify(&self, notice: Notice) {
        // A run and each of its baselines would all say the same.
        if matches!(notice, Notice::ProfilerSaid(_)) { output::warn_once(notice) } else { output::warn(notice) }
    }
}

/// NVIDIA's tools go by the extension, and whatever they write beside a report then stays in `folder`.
fn link_in(folder: &Private, name: &str, report: &Path) -> Result<PathBuf> {
    let link = folder.as_ref().join(name);
    #[cfg(unix)]
    std::os::unix::fs::symlink(report.canonicalize()?, &link).context("cannot link to it")?;
    #[cfg(not(unix))]
    std::fs::copy(report, &link).context("cannot copy it")?;
    Ok(link)
}
