//! Where a site's files are kept.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::{output, temporary};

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
        let mut folder = Folder { root: root.to_owned(), _lock: lock };
        folder.sweep()?;
        Ok(folder)
    }

    /// Removes the half-written files of jobs that were killed.
    fn sweep(&mut self) -> Result<()> {
        // Elsewhere, another program may be writing a report.
        let own = ["viewer", "index", "history", "runs", "data", "timelines"].map(|folder| self.root.join(folder));
        let files =
            own.iter().flat_map(WalkDir::new).chain(WalkDir::new(&self.root).min_depth(1).max_depth(1)).flatten();
        for file in files.filter(|file| file.file_name().to_string_lossy().starts_with(temporary::PREFIX)) {
            if file.file_type().is_file() {
                fs::remove_file(file.path()).with_context(|| format!("cannot delete {}", file.path().display()))?;
            }
        }
        Ok(())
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
