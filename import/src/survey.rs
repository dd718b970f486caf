//! Finds the files of a run, tells their formats, and groups those that describe one process.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};
use warplens_profile::wlp;

use super::limits::MAX_FILES;
use super::{FORMATS, Format, Host, Input, Notice, Reader, nsys, sqlite};

/// Files of one format that are read as one trace.
pub struct Source {
    /// An index into [`FORMATS`]: the lower, the richer.
    pub format: usize,
    pub inputs: Vec<Input>,
}

impl Source {
    pub fn format(&self) -> &'static Format {
        FORMATS[self.format]
    }

    pub fn path(&self) -> &Path {
        &self.inputs[0].path
    }
}

/// For each process, as far as file names tell, its sources from the richest down.
///
/// A file in a folder that is no trace is noted as passed over, unless it `is_read_elsewhere`.
pub fn survey(
    inputs: &[PathBuf],
    host: &Arc<dyn Host>,
    is_read_elsewhere: fn(&Input) -> bool,
    passed_over: &mut PassedOver,
) -> Result<Vec<Vec<Source>>> {
    let files = list_files(inputs, passed_over)?;
    let opened = files.par_iter().map(|(path, _)| recognise(path, host).with_context(|| path.display().to_string()));
    let mut groups: Vec<Vec<Source>> = Vec::new();
    let mut group_indices: BTreeMap<(PathBuf, Vec<String>), usize> = BTreeMap::new();
    for (opened, (path, was_named)) in opened.collect::<Vec<_>>().into_iter().zip(&files) {
        match opened? {
            (input, Some(format)) => {
                let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
                let key = (folder, own_words(path, FORMATS[format]));
                let index = *group_indices.entry(key).or_insert(groups.len());
                groups.resize_with(groups.len().max(index + 1), Vec::new);
                add(&mut groups[index], format, input, passed_over);
            }
            (input, None) if *was_named => bail!("{}: {}", path.display(), why_no_trace(&input)),
            (input, None) if is_read_elsewhere(&input) => {}
            (input, None) => passed_over.add(path, why_no_trace(&input)),
        }
    }
    for group in &mut groups {
        group.sort_by_key(|source| source.format);
        drop_stale_exports(group, passed_over);
    }
    Ok(groups)
}

/// An export stands in for the report of the same name only if it was made from it.
fn drop_stale_exports(group: &mut Vec<Source>, passed_over: &mut PassedOver) {
    let Some(at) = group.iter().position(|source| source.format().name == nsys::REPORT.name) else { return };
    let from_report = group.split_off(at);
    for stale in group.extract_if(.., |export| !nsys::is_export_of(&export.inputs[0], &from_report[0].inputs[0])) {
        passed_over.add(stale.path(), "it is no whole export of the report beside it");
    }
    group.extend(from_report);
}

/// Each file once, and whether the user named it.
pub fn list_files(inputs: &[PathBuf], passed_over: &mut PassedOver) -> Result<Vec<(PathBuf, bool)>> {
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for input in inputs {
        let is_folder = input.metadata().with_context(|| format!("cannot read {}", input.display()))?.is_dir();
        let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter();
        for (count, entry) in entries.filter_entry(|entry| !is_hidden(entry)).enumerate() {
            ensure!(
                count <= MAX_FILES,
                "{}: it holds more than {MAX_FILES} files, which is the limit",
                input.display()
            );
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    let why = error.io_error().map_or("it links to a folder above it".to_owned(), ToString::to_string);
                    passed_over.add(error.path().unwrap_or(input), &why);
                    continue;
                }
            };
            if (path.is_file() || !is_folder) && seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                files.push((path, !is_folder));
            }
        }
    }
    Ok(files)
}

pub fn recognise(path: &Path, host: &Arc<dyn Host>) -> Result<(Input, Option<usize>)> {
    let input = Input::open(path, host)?;
    // A folder of parts has a thousand of these, and asking each format about them is slow.
    if input.head().starts_with(&wlp::MAGIC) {
        return Ok((input, None));
    }
    for (index, format) in FORMATS.iter().enumerate() {
        if (format.recognise)(&input)? {
            return Ok((input, Some(index)));
        }
    }
    Ok((input, None))
}

/// The words of a file name that the user chose: `rank3` in `rank3_kernel_trace.csv.gz`.
fn own_words(path: &Path, format: &Format) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_added = |word: &str| word == "gz" || format.name_words.iter().any(|added| added.eq_ignore_ascii_case(word));
    name.split(['_', '.', '-']).filter(|word| !is_added(word)).map(str::to_owned).collect()
}

fn add(group: &mut Vec<Source>, format: usize, input: Input, passed_over: &mut PassedOver) {
    let is_twin = |other: &Input| {
        let is_gzip_of = |a: &Input, b: &Input| a.is_gzipped() && a.path.file_stem() == b.path.file_name();
        is_gzip_of(other, &input) || is_gzip_of(&input, other)
    };
    if group.iter().flat_map(|source| &source.inputs).any(is_twin) {
        return passed_over.add(&input.path, "it is there both plain and gzipped");
    }
    let is_read_alone = matches!(FORMATS[format].reader, Reader::File(_));
    match group.iter_mut().find(|source| source.format == format && !is_read_alone) {
        Some(source) => source.inputs.push(input),
        None => group.push(Source { format, inputs: vec![input] }),
    }
}

fn why_no_trace(input: &Input) -> &'static str {
    const ARCHIVE: &str = "it is an archive, or not compressed with gzip: unpack it first";
    const UTF_16: &str = "it is UTF-16 text: save it as UTF-8";
    const BY_FIRST_BYTES: &[(&[u8], &str)] = &[
        (b"PK\x03\x04", ARCHIVE),
        (b"\x28\xb5\x2f\xfd", ARCHIVE),
        (b"\xfd7zXZ", ARCHIVE),
        (b"BZh", ARCHIVE),
        (b"\xff\xfe", UTF_16),
        (b"\xfe\xff", UTF_16),
        (b"version https://git-lfs", "it is a Git LFS pointer: run `git lfs pull`"),
        (b",{\"args\":", "it is the fragment that rocprof leaves when it traces no API, and holds no events"),
        (
            &warplens_profile::wlp::MAGIC,
            "it is a .wlp file, and those are read from a folder only if it holds no trace",
        ),
        (sqlite::MAGIC, "it is an SQLite database, but of no profiler that warplens reads"),
    ];
    match input.head() {
        [] => "it is empty, so it holds no events",
        head if head.get(257..262) == Some(b"ustar") => ARCHIVE,
        head => {
            let known = BY_FIRST_BYTES.iter().find(|(start, _)| head.trim_ascii_start().starts_with(start));
            known.map_or("it is not a trace in a format that warplens reads", |(_, why)| why)
        }
    }
}

/// Files that were not read, and why.
#[derive(Default)]
pub struct PassedOver(pub Vec<(PathBuf, String)>);

impl PassedOver {
    /// How many files are named for each reason.
    const NAMED: usize = 20;

    pub fn add(&mut self, path: &Path, why: &str) {
        self.0.push((path.to_owned(), why.to_owned()));
    }

    pub fn tell(mut self, host: &dyn Host) {
        self.0.sort_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
        self.0.dedup();
        for alike in self.0.chunk_by(|a, b| a.1 == b.1) {
            for (path, why) in alike.iter().take(Self::NAMED).cloned() {
                host.notify(Notice::PassedOver { path, why });
            }
            if alike.len() > Self::NAMED {
                host.notify(Notice::PassedOverMore(alike.len() - Self::NAMED));
            }
        }
    }
}
