//! Everything that leaves the program: files, results and messages.
//!
//! A file appears whole or not at all.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use crate::progress;
use crate::temporary::Temporary;
use crate::text::terminal;

/// Replaces the file at `path` in one step, and makes its folder if need be. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes)?))
}

/// Like [`write`], for content that `fill` streams. If `fill` fails, an earlier file stays as it was.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, fill).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let fill_file = |file: &mut dyn Write| -> Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        fill(&mut writer)?;
        Ok(writer.flush()?)
    };
    if path == Path::new("-") {
        return unless_reader_left(fill_file(&mut io::stdout().lock()));
    }
    // Renaming onto /dev/null or a pipe would replace the device itself.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return unless_reader_left(fill_file(&mut fs::OpenOptions::new().write(true).open(path)?));
    }
    // Follow a symbolic link, so that it keeps pointing at the output.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().context("it is not a file name")?;
    if !folder.exists() {
        fs::create_dir_all(folder)?;
    }

    let (file, temporary) = Temporary::file_in(folder)?;
    if let Ok(earlier) = fs::metadata(&target) {
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(earlier.permissions());
    }
    fill_file(&mut &file)?;
    // Network file systems report a full disk only now.
    file.sync_data()?;
    Ok(fs::rename(temporary.path(), &target)?)
}

/// Prints a result byte for byte.
pub fn print(text: &str) -> Result<()> {
    print_to(io::stdout().lock(), text)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    // A CI runner obeys `##[` anywhere in its log. In JSON it can occur only inside a string.
    print(&(serde_json::to_string_pretty(value)?.replace("##[", r"#\u0023[") + "\n"))
}

/// Prints text with colours, which are dropped unless a terminal shows them and `NO_COLOR` is unset.
pub fn print_styled(text: &str) -> Result<()> {
    print_to(anstream::stdout().lock(), text)
}

fn print_to(mut stream: impl Write, text: &str) -> Result<()> {
    let written = progress::hidden(|| stream.write_all(text.as_bytes()).and_then(|()| stream.flush()));
    unless_reader_left(written.context("cannot write to standard output"))
}

/// A closed pipe is no fault: `head` has seen enough, and a gate's exit status still counts.
fn unless_reader_left(outcome: Result<()>) -> Result<()> {
    let closed = |error: &anyhow::Error| error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe);
    outcome.or_else(|error| if closed(&error) { Ok(()) } else { Err(error) })
}

/// Tells the user something on one line of standard error. The message may hold text from a trace.
pub fn warn(message: impl std::fmt::Display) {
    let line = format!("warplens: {}\n", terminal::safe(&message.to_string()));
    // With standard error closed there is nobody to tell.
    let _ = progress::hidden(|| io::stderr().write_all(line.as_bytes()));
}

/// Like [`warn`], for what a run and each of its baselines would all say.
pub fn warn_once(message: impl std::fmt::Display) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_string()) {
        warn(message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_earlier_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.wlp");
        write(&path, b"earlier").unwrap();

        let failure = write_with(&path, |file| {
            file.write_all(&[0; 100_000])?;
            Err(io::Error::from(ErrorKind::StorageFull).into())
        });

        assert!(format!("{:#}", failure.unwrap_err()).ends_with("run.wlp: no storage space"));
        assert_eq!(fs::read(&path).unwrap(), b"earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
