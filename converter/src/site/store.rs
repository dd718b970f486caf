//! Where a site's files are kept.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::output;

/// Paths are relative to the site, with `/`. Nobody else changes the files while a store is in use.
pub trait Store {
    /// What to call the file at `path` in a message.
    fn describe(&self, path: &str) -> String;
    fn contains(&self, path: &str) -> bool;
    /// `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    /// Readers see the whole file or the earlier one.
    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()>;
    fn remove(&mut self, path: &str) -> Result<()>;
    /// The paths of all files under `folder`.
    fn list(&self, folder: &str) -> Result<Vec<String>>;
}

/// A site on disk, locked against other jobs until this is dropped or the program ends.
pub struct Folder {
    root: PathBuf,
    _lock: fs::File,
}

impl Folder {
    /// Makes the folder if need be, and waits for its turn.
    pub fn lock(root: &Path) -> Result<Folder> {
        let open = || -> std::io::Result<fs::File> {
            fs::create_dir_all(root)?;
            // NFS locks only a file that is open for writing.
            fs::OpenOptions::new().append(true).create(true).open(root.join(".warplens.lock"))
        };
        let lock = open().with_context(|| format!("cannot write to the folder {}", root.display()))?;
        lock.lock().with_context(|| format!("cannot lock {}: use a file system that has locks", root.display()))?;
        Ok(Folder { root: root.to_owned(), _lock: lock })
    }

    /// Removes the half-written files of jobs that were killed.
    pub fn sweep(&mut self) -> Result<()> {
        let is_leftover =
            |path: &&String| path.rsplit('/').next().is_some_and(|name| name.starts_with(output::TEMPORARY_PREFIX));
        self.list("")?.iter().filter(is_leftover).try_for_each(|path| self.remove(path))
    }
}

impl Store for Folder {
    fn describe(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }

    fn contains(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.root.join(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {}", self.describe(path))),
        }
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        output::write(&self.root.join(path), bytes)
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        fs::remove_file(self.root.join(path)).with_context(|| format!("cannot delete {}", self.describe(path)))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        if self.contains(folder) {
            for entry in WalkDir::new(self.root.join(folder)) {
                let entry = entry.with_context(|| format!("cannot list {}", self.describe(folder)))?;
                if entry.file_type().is_file() {
                    paths.extend(entry.path().strip_prefix(&self.root)?.to_str().map(str::to_owned));
                }
            }
        }
        Ok(paths)
    }
}
