//! A `.wlp` file as an input. Only its tables are read until its events are asked for.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use warplens_analysis::Summary;
use warplens_import::Input;
use warplens_profile::Profile;
use warplens_profile::wlp::{self, Directory, EncodedPart, Head, Timeline};

use crate::host;

pub struct WlpFile {
    /// `None` for a file that was never on this disk.
    path: Option<PathBuf>,
    /// From the start of the file, up to the end of the summary at least.
    bytes: Vec<u8>,
    is_whole: bool,
    pub head: Head,
}

/// The `.wlp` files that `input` stands for: itself, or those in a folder that holds no trace.
pub fn find(input: &Path) -> Vec<PathBuf> {
    let host = host::with_nsys(None);
    // The importer reports whatever cannot be read.
    let is_wlp = |path: &PathBuf| Input::open(path, &host).is_ok_and(|file| file.head().starts_with(&wlp::MAGIC[..4]));
    let is_candidate = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name.ends_with(".wlp") || name.ends_with(".wlp.gz")
    };
    let entries = WalkDir::new(input).sort_by_file_name().into_iter().flatten().filter(is_candidate);
    let files: Vec<PathBuf> = entries.map(walkdir::DirEntry::into_path).filter(is_wlp).collect();
    // Beside traces, a .wlp is most likely the output of an earlier conversion.
    if !files.is_empty() && input.is_dir() && warplens_import::holds_traces(input, &host) { Vec::new() } else { files }
}

impl WlpFile {
    pub fn open(path: &Path) -> Result<WlpFile> {
        WlpFile::read_start(path).with_context(|| path.display().to_string())
    }

    pub fn in_memory(bytes: Vec<u8>) -> Result<WlpFile> {
        Ok(WlpFile { path: None, head: Head::decode(&bytes)?, bytes, is_whole: true })
    }

    fn read_start(path: &Path) -> Result<WlpFile> {
        let input = Input::open(path, &host::with_nsys(None))?;
        let (mut reader, mut bytes) = (input.reader()?, Vec::new());
        let mut read_up_to = |bytes: &mut Vec<u8>, end: u64| {
            reader.by_ref().take(end.saturating_sub(bytes.len() as u64)).read_to_end(bytes)
        };
        read_up_to(&mut bytes, Head::end(input.head())?)?;
        let head = Head::decode(&bytes)?;
        // Gzipped data has to be inflated to learn its length.
        let is_whole = input.is_gzipped() || head.directory.is_none();
        read_up_to(&mut bytes, if is_whole { u64::MAX } else { head.directory.unwrap_or(head.summary).range().end })?;

        // A file that was cut off is refused at once, though its tables may be whole.
        let length = if is_whole { bytes.len() as u64 } else { path.metadata()?.len() };
        let mut end = head.summary.range().end;
        if let Some(section) = head.directory {
            let range = section.range().start as usize..section.range().end as usize;
            let directory = Directory::decode(section, bytes.get(range).ok_or(wlp::Error::Truncated)?)?;
            end = directory.parts.last().map_or(end, |part| part.catalog.offset.saturating_add(part.length));
        }
        anyhow::ensure!(end <= length, wlp::Error::Truncated);
        Ok(WlpFile { path: Some(path.to_owned()), bytes, is_whole, head })
    }

    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(""))
    }

    pub fn has_all_events(&self) -> bool {
        wlp::File::open(&self.bytes).is_ok_and(|file| file.has_all_events())
    }

    pub fn summary(&self) -> Result<Summary> {
        self.named(|| Ok(Summary::decode(&wlp::File::open(&self.bytes)?.summary()?, &self.head.diagnostics)?))
    }

    /// The whole file, with its checksums checked.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        self.named(|| {
            let bytes = self.unchecked_bytes()?;
            wlp::File::open(&bytes)?.verify()?;
            Ok(bytes)
        })
    }

    /// The whole file, with other tables.
    pub fn with_summary(&self, summary: &Summary) -> Result<Vec<u8>> {
        let parts: Vec<_> = wlp::File::open(&self.bytes()?)?.encoded_parts()?.into_iter().map(Cow::Owned).collect();
        let timeline = match (self.head.directory, self.head.excerpt) {
            (None, _) => Timeline::None,
            (_, Some(window)) => Timeline::Excerpt(&parts, window),
            (_, None) => Timeline::Whole(&parts),
        };
        Ok(wlp::assemble(timeline, &summary.diagnostics, &summary.encode()))
    }

    pub fn profile(&self) -> Result<Profile> {
        self.named(|| Ok(wlp::File::open(&self.unchecked_bytes()?)?.profile()?))
    }

    /// Fails unless the file has all events.
    pub fn encoded_parts(&self) -> Result<Vec<EncodedPart>> {
        self.named(|| {
            let bytes = self.unchecked_bytes()?;
            let file = wlp::File::open(&bytes)?;
            Ok(file.whole_directory().and_then(|_| file.encoded_parts())?)
        })
    }

    fn unchecked_bytes(&self) -> Result<Cow<'_, [u8]>> {
        Ok(if self.is_whole { Cow::Borrowed(&self.bytes) } else { Cow::Owned(std::fs::read(self.path())?) })
    }

    /// Puts the file's name before any error.
    pub fn named<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        match &self.path {
            Some(path) => read().with_context(|| path.display().to_string()),
            None => read(),
        }
    }
}
