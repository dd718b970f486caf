//! Everything that leaves the program: files, results and messages.
//!
//! A file appears whole or not at all, and nothing temporary outlives the program.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use anyhow::{Context, Result, bail};

use crate::text::terminal;
use crate::{progress, ranks};

pub const TEMPORARY_PREFIX: &str = ".warplens-";
/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;

/// Replaces the file at `path` in one step, and makes its folder if need be. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes)?))
}

/// Like [`write`], for content that `fill` streams. If `fill` fails, an earlier file stays as it was.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, fill).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let fill_file = |file: &fs::File| -> Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        fill(&mut writer)?;
        Ok(writer.flush()?)
    };
    if path == Path::new("-") {
        return unless_reader_left(fill_file(&io::stdout().as_fd().try_clone_to_owned()?.into()));
    }
    // Renaming onto /dev/null or a pipe would replace the device itself.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return unless_reader_left(fill_file(&fs::OpenOptions::new().write(true).open(path)?));
    }
    // Follow a symbolic link, so that it keeps pointing at the output.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().context("it is not a file name")?;
    if !folder.exists() {
        fs::create_dir_all(folder)?;
    }

    // Unlike tempfile's own files, this one has the permissions of any new file.
    let (file, temporary) =
        Temporary::register(|| Ok(temporary_name().make_in(folder, |path| fs::File::create_new(path))?.keep()?))?;
    if let Ok(earlier) = fs::metadata(&target) {
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(earlier.permissions());
    }
    fill_file(&file)?;
    // Network file systems report a full disk only now.
    file.sync_data()?;
    Ok(fs::rename(temporary.path(), &target)?)
}

/// Refuses an `output` that is one of the `inputs` under whatever name, or may be a trace in a folder among them.
pub fn protect_inputs(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(target) = fs::canonicalize(output) else { return Ok(()) };
    let may_be_trace = !target.extension().is_some_and(|extension| extension == "wlp" || extension == "html");
    let mut inputs = inputs.iter().filter_map(|input| ranks::expand(input).ok()?.canonicalize().ok());
    if inputs.any(|input| target == input || (may_be_trace && target.starts_with(input))) {
        bail!("{} is an input, so it will not be overwritten: choose another name with -o", output.display());
    }
    Ok(())
}

/// A new private folder under `$TMPDIR`.
pub fn temp_dir() -> Result<Temporary> {
    let made = Temporary::register(|| Ok(((), temporary_name().permissions(owner_only()).tempdir()?.keep())));
    Ok(made.context("cannot make a temporary folder (TMPDIR says where)")?.1)
}

fn owner_only() -> fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

fn temporary_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);
    builder
}

/// A file or folder that is removed when this is dropped, or when Ctrl-C or SIGTERM ends the program.
pub struct Temporary(PathBuf);

impl Temporary {
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Runs `make` under the registry's lock, so that no signal falls between making and registering.
    fn register<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Temporary)> {
        static HANDLER: Once = Once::new();
        // It fails only if a program that embeds this library has a handler of its own.
        HANDLER.call_once(|| drop(ctrlc::set_handler(clean_up_and_exit)));
        let mut registry = registry();
        let (made, path) = make()?;
        registry.push(path.clone());
        Ok((made, Temporary(path)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut registry = registry();
        registry.retain(|path| *path != self.0);
        remove(&self.0);
    }
}

fn registry() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    // A file that was renamed into place is gone already, and nothing more can be done about other failures.
    let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}

fn clean_up_and_exit() {
    // The lock is kept to the end, so that other threads make nothing new.
    let registry = registry();
    registry.iter().for_each(|path| remove(path));
    std::process::exit(INTERRUPTED_STATUS);
}

/// Prints a result byte for byte.
pub fn print(text: &str) -> Result<()> {
    print_to(io::stdout().lock(), text)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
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
        let folder = temp_dir().unwrap();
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
