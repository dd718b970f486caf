//! One input file, plain or gzipped.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use super::limits::{FREE_EXPANSION_BYTES, MAX_EXPANSION};
use super::sqlite::{self, Database};
use crate::{Host, Progress, Scratch};

/// How much of a file formats are recognised by.
const HEAD_BYTES: u64 = 1 << 16;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const INFLATED_NAME: &str = "inflated";
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A file, plain or gzipped.
pub struct Input {
    pub(crate) path: PathBuf,
    pub(crate) host: Arc<dyn Host>,
    gzipped: bool,
    head: Vec<u8>,
    inflated: OnceLock<Scratch>,
    table_names: OnceLock<Vec<String>>,
    ended_early: AtomicBool,
}

impl Input {
    pub fn open(path: &Path, host: &Arc<dyn Host>) -> Result<Input> {
        ensure!(path.metadata()?.is_file(), "it is a pipe or a device: save the trace to a file first");
        let mut magic = Vec::new();
        File::open(path)?.take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
        let mut input = Input {
            path: path.to_owned(),
            host: host.clone(),
            gzipped: magic == GZIP_MAGIC,
            head: Vec::new(),
            inflated: OnceLock::new(),
            table_names: OnceLock::new(),
            ended_early: AtomicBool::new(false),
        };
        let mut head = Vec::new();
        input.content(None)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        input.head = head;
        Ok(input)
    }

    pub fn is_gzipped(&self) -> bool {
        self.gzipped
    }

    /// Whether it holds several times its size: it is gzipped, or a report that `nsys` unpacks.
    pub(crate) fn is_packed(&self) -> bool {
        self.gzipped || self.head.starts_with(b"NVIDIA")
    }

    /// A binary format has a NUL among its first bytes. Further on, a program may have printed one into its log.
    pub(crate) fn is_text(&self) -> bool {
        !self.head.iter().take(256).any(|&byte| byte == 0)
    }

    /// The start of the content.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The start of the content, less the mark that Windows programs put before text.
    pub(crate) fn text_head(&self) -> &[u8] {
        self.head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.head)
    }

    /// The whole content. Gzipped data that was cut off simply ends.
    pub fn reader(&self) -> io::Result<impl Read + '_> {
        let name = self.path.file_name().unwrap_or_default().display();
        self.content(Some(self.host.progress(&format!("reading {name}"), self.path.metadata()?.len())))
    }

    pub(crate) fn ended_early(&self) -> bool {
        self.ended_early.load(Ordering::Relaxed)
    }

    /// The content as a file: the input itself, or an inflated copy that lasts as long as `self`.
    pub(crate) fn plain_file(&self) -> Result<PathBuf> {
        if !self.gzipped {
            return Ok(self.path.clone());
        }
        if let Some(folder) = self.inflated.get() {
            return Ok((**folder).as_ref().join(INFLATED_NAME));
        }
        let folder = self.host.scratch_folder()?;
        let path = (*folder).as_ref().join(INFLATED_NAME);
        let mut content = io::BufReader::with_capacity(1 << 20, self.reader()?);
        io::copy(&mut content, &mut File::create(&path)?).context("cannot unpack it under TMPDIR")?;
        self.inflated.get_or_init(|| folder);
        Ok(path)
    }

    pub(crate) fn database(&self) -> Result<Database> {
        Database::open(&self.plain_file()?, &self.host)
    }

    /// Whether SQLite left changes in a file beside this one, which a reader that changes nothing cannot apply.
    pub(crate) fn has_journal(&self) -> bool {
        ["-wal", "-journal"].iter().any(|suffix| {
            let mut path = self.path.clone().into_os_string();
            path.push(suffix);
            Path::new(&path).metadata().is_ok_and(|journal| journal.len() > 0)
        })
    }

    /// Whether this is an SQLite database with a table whose name passes `test`.
    pub(crate) fn has_table(&self, test: impl Fn(&str) -> bool) -> Result<bool> {
        if self.head.starts_with(sqlite::MAGIC) && self.table_names.get().is_none() {
            let names = self.database()?.table_names().map(str::to_owned).collect();
            self.table_names.get_or_init(|| names);
        }
        Ok(self.table_names.get().is_some_and(|names| names.iter().any(|name| test(name))))
    }

    /// Whether this is an SQLite database with all of these tables.
    pub(crate) fn has_tables(&self, tables: &[&str]) -> Result<bool> {
        tables.iter().try_fold(true, |all, table| Ok(all && self.has_table(|name| name == *table)?))
    }

    fn content(&self, progress: Option<Progress>) -> io::Result<Content<'_>> {
        let file = File::open(&self.path)?;
        let source =
            if self.gzipped { Source::Gzipped(Box::new(MultiGzDecoder::new(file))) } else { Source::Plain(file) };
        Ok(Content { source, file_bytes: 0, content_bytes: 0, ended_early: &self.ended_early, progress })
    }
}

enum Source {
    Plain(File),
    Gzipped(Box<MultiGzDecoder<File>>),
}

struct Content<'a> {
    source: Source,
    file_bytes: u64,
    content_bytes: u64,
    ended_early: &'a AtomicBool,
    progress: Option<Progress>,
}

impl Read for Content<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (length, mut file) = match &mut self.source {
            Source::Plain(file) => (file.read(buffer)?, &*file),
            Source::Gzipped(decoder) => match decoder.read(buffer) {
                Ok(length) => (length, decoder.get_ref()),
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    self.ended_early.store(true, Ordering::Relaxed);
                    return Ok(0);
                }
                Err(error) => return Err(io::Error::other(format!("its gzip data is damaged ({error})"))),
            },
        };
        let position = file.stream_position()?;
        if let Some(progress) = &self.progress {
            progress(position - self.file_bytes);
        }
        self.file_bytes = position;
        self.content_bytes += length as u64;
        if self.content_bytes > FREE_EXPANSION_BYTES + MAX_EXPANSION * self.file_bytes {
            return Err(io::Error::other(format!(
                "it inflates to over {MAX_EXPANSION} times its size, which is the limit: if it is a trace, gunzip it first"
            )));
        }
        Ok(length)
    }
}
