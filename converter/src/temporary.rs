//! Files, folders and commands that do not outlive the program.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result};

pub const PREFIX: &str = ".warplens-";
/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;
/// The program that uses a private folder holds a lock on this file in it.
const LOCK: &str = "in-use";
/// How long a command gets to stop by itself, in which `srun` cancels its job.
const GRACE: Duration = Duration::from_secs(5);

struct Registry {
    paths: Vec<PathBuf>,
    /// The process group of the command that is running.
    group: Option<u32>,
}

/// A file or folder that is removed when this is dropped, or when Ctrl-C or SIGTERM ends the program.
pub struct Temporary(PathBuf);

impl Temporary {
    /// A new file in `folder`. Unlike tempfile's own, it has the permissions of any new file.
    pub fn file_in(folder: &Path) -> io::Result<(fs::File, Temporary)> {
        let builder = || tempfile::Builder::new().prefix(PREFIX).make_in(folder, |path| fs::File::create_new(path));
        Temporary::register(|| Ok(builder()?.keep()?))
    }

    /// Takes over something that is there, or soon will be.
    pub fn at(path: PathBuf) -> Temporary {
        registry().paths.push(path.clone());
        Temporary(path)
    }

    /// It stays after all.
    pub fn keep(mut self) {
        let path = std::mem::take(&mut self.0);
        registry().paths.retain(|other| *other != path);
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Runs `make` under the registry's lock, so that no signal falls between making and registering.
    fn register<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Temporary)> {
        let mut registry = registry();
        let (made, path) = make()?;
        registry.paths.push(path.clone());
        Ok((made, Temporary(path)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut registry = registry();
        registry.paths.retain(|path| *path != self.0);
        remove(&self.0);
    }
}

/// A folder under `$TMPDIR` that only its owner can read. It goes even if the program is killed, since an unpacked
/// trace holds the run's environment.
pub struct Private {
    folder: tempfile::TempDir,
    _root: Arc<Root>,
}

/// Holds all private folders, for as long as there are any.
struct Root {
    folder: Temporary,
    _lock: fs::File,
    /// It removes the folder once its input closes, as it does when this program dies.
    janitor: Option<Child>,
}

impl Private {
    pub fn new() -> Result<Private> {
        static ROOT: Mutex<Weak<Root>> = Mutex::new(Weak::new());
        let make = || -> io::Result<Private> {
            let mut shared = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
            let root = shared.upgrade().map_or_else(|| Root::new(&std::env::temp_dir()).map(Arc::new), Ok)?;
            *shared = Arc::downgrade(&root);
            Ok(Private { folder: tempfile::tempdir_in(root.folder.path())?, _root: root })
        };
        make().context("cannot make a temporary folder (TMPDIR says where)")
    }

    /// For what must be on the file system of `parent`.
    pub fn inside(parent: &Path) -> Result<Private> {
        let make = || -> io::Result<Private> {
            let root = Arc::new(Root::new(&std::path::absolute(parent)?)?);
            Ok(Private { folder: tempfile::Builder::new().prefix("work").tempdir_in(root.folder.path())?, _root: root })
        };
        make().with_context(|| format!("cannot make a temporary folder in {}", parent.display()))
    }
}

impl AsRef<Path> for Private {
    fn as_ref(&self) -> &Path {
        self.folder.path()
    }
}

impl Root {
    fn new(parent: &Path) -> io::Result<Root> {
        remove_abandoned(parent);
        let (mut builder, mut janitor) = (tempfile::Builder::new(), Command::new("/bin/sh"));
        #[cfg(unix)]
        {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            // So that it survives a signal to this program's whole group.
            std::os::unix::process::CommandExt::process_group(&mut janitor, 0);
        }
        let ((), folder) = Temporary::register(|| Ok(((), builder.prefix(PREFIX).tempdir_in(parent)?.keep())))?;
        janitor.args(["-c", r#"read _; command -p rm -rf -- "$0""#]).arg(folder.path()).stdin(Stdio::piped());

        // It gets its name only once it is locked, or another program could take the folder for abandoned.
        let unnamed = folder.path().join("locking");
        let lock = fs::File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, folder.path().join(LOCK))?;
        }
        Ok(Root { janitor: janitor.spawn().ok(), folder, _lock: lock })
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.janitor.iter_mut().for_each(|janitor| drop(janitor.wait()));
    }
}

/// A scheduler that kills a whole job kills the janitor too.
fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for folder in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        let lock = fs::OpenOptions::new().write(true).open(folder.path().join(LOCK));
        if lock.is_ok_and(|lock| lock.try_lock().is_ok()) {
            remove(&folder.path());
        }
    }
}

/// Runs `command` to its end. If a signal ends this program first, it stops the command and all that this started.
pub fn run_to_end(command: &mut Command) -> io::Result<ExitStatus> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = {
        let mut registry = registry();
        command.spawn().inspect(|child| registry.group = Some(child.id()))?
    };
    let status = child.wait();
    // After a signal this waits for the end, so that the command is not said to have failed.
    registry().group = None;
    status
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry { paths: Vec::new(), group: None });
    static HANDLER: Once = Once::new();
    // It fails only if a program that embeds this library has a handler of its own.
    HANDLER.call_once(|| drop(ctrlc::set_handler(clean_up_and_exit)));
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn stop(group: u32) {
    const LOOKS: u32 = 100;
    // SAFETY: sending a signal touches no memory.
    let send = |signal| unsafe { libc::killpg(group as libc::pid_t, signal) } == 0;
    send(libc::SIGTERM);
    (0..LOOKS).take_while(|_| send(0)).for_each(|_| std::thread::sleep(GRACE / LOOKS));
    send(libc::SIGKILL);
}

fn remove(path: &Path) {
    // A file that was renamed into place is gone already, and nothing more can be done about other failures.
    let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}

fn clean_up_and_exit() {
    // The lock is kept to the end, so that other threads make nothing new.
    let registry = registry();
    #[cfg(unix)]
    registry.group.into_iter().for_each(stop);
    registry.paths.iter().for_each(|path| remove(path));
    std::process::exit(INTERRUPTED_STATUS);
}
