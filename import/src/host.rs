//! What the readers ask of the program around them, since they print nothing, start nothing and clean up nothing.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file or folder that lasts as long as this value.
pub type Scratch = Box<dyn AsRef<Path> + Send + Sync>;

/// Is told each further amount of work that is done, from any thread. It is dropped when the work ends.
pub type Progress = Box<dyn Fn(u64) + Send + Sync>;

pub trait Host: Send + Sync {
    /// An empty folder to unpack a gzipped database in. A trace holds the run's environment, so it must be private.
    fn scratch_folder(&self) -> anyhow::Result<Scratch>;

    /// The SQLite export of the Nsight Systems report `content`. `path` is the input, which may be gzipped.
    fn export_report(&self, path: &Path, content: &Path) -> anyhow::Result<Scratch>;

    /// The raw page of the Nsight Compute report `content`, as CSV.
    fn export_counters(&self, path: &Path, content: &Path) -> anyhow::Result<Scratch>;

    /// Work of `total` units begins.
    fn progress(&self, _title: &str, _total: u64) -> Progress {
        Box::new(|_| {})
    }

    fn notify(&self, _notice: Notice) {}
}

/// What the user should know, but that holds paths and so stays out of a profile's diagnostics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    PassedOver {
        path: PathBuf,
        why: String,
    },
    /// So many more files, for the reason of the notice before.
    PassedOverMore(usize),
    BrokenLine {
        path: PathBuf,
        line: u64,
    },
    ProfilerSaid(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::PassedOver { path, why } => write!(f, "passed over {}: {why}", path.display()),
            Notice::PassedOverMore(count) => write!(f, "passed over {count} more files for that reason"),
            Notice::BrokenLine { path, line } => {
                write!(f, "{}: line {line} is the first that is not a whole record", path.display())
            }
            Notice::ProfilerSaid(message) => write!(f, "nsys said while recording: {message}"),
        }
    }
}
