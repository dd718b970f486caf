//! Makes trace files from fixtures, and imports them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use prost::encoding::{WireType, encode_key, encode_varint};
use tempfile::TempDir;
use warplens::{Run, Settings};
use warplens_profile::{Profile, wlp};

use crate::common::{Expect, fixture, warplens};
use crate::dump::dump;

/// The files of a fixture, by name. Binary formats are kept as text: SQL, or protobuf fields.
pub fn files(case: &str) -> Vec<(String, Vec<u8>)> {
    let mut paths: Vec<PathBuf> = fs::read_dir(fixture(case)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let build = |path: PathBuf| {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        match name.rsplit_once('.') {
            Some((name, "sql")) => (name.to_owned(), database(&text)),
            Some((name, "fields")) => (name.to_owned(), protobuf(&text)),
            _ => (name.to_owned(), text.into_bytes()),
        }
    };
    paths.into_iter().map(build).collect()
}

pub fn text(path: &str) -> String {
    fs::read_to_string(fixture(path)).unwrap()
}

pub fn database(sql: &str) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("database");
    let script = format!("PRAGMA page_size = 1024; PRAGMA synchronous = OFF; BEGIN; {sql} COMMIT;");
    rusqlite::Connection::open(&path).unwrap().execute_batch(&script).unwrap();
    fs::read(path).unwrap()
}

/// Encodes fields such as `1 { 8 500 23 "name" }`: a number, then an integer, a string or a message.
fn protobuf(text: &str) -> Vec<u8> {
    fn message<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Vec<u8> {
        let mut bytes = Vec::new();
        while let Some(field) = tokens.next().filter(|&token| token != "}") {
            let (field, value) = (field.parse().unwrap(), tokens.next().unwrap());
            if let Ok(integer) = value.parse() {
                encode_key(field, WireType::Varint, &mut bytes);
                encode_varint(integer, &mut bytes);
            } else {
                let content = if value == "{" { message(tokens) } else { value.as_bytes().to_vec() };
                encode_key(field, WireType::LengthDelimited, &mut bytes);
                encode_varint(content.len() as u64, &mut bytes);
                bytes.extend(content);
            }
        }
        bytes
    }
    let pieces = text.lines().filter(|line| !line.starts_with('#')).flat_map(|line| line.split('"').enumerate());
    message(
        &mut pieces
            .flat_map(|(index, piece)| if index % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }),
    )
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A temporary folder of trace files.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn of(case: &str) -> Folder {
        Folder::new().with_case("", case)
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Folder {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    /// Adds the files of a fixture, with `prefix` before their names.
    pub fn with_case(self, prefix: &str, case: &str) -> Folder {
        files(case).into_iter().fold(self, |folder, (name, bytes)| folder.with(&format!("{prefix}{name}"), bytes))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn profile(&self) -> Profile {
        import(self.path()).unwrap()
    }

    pub fn dump(&self) -> String {
        dump(&self.profile())
    }

    /// What `stats` says on standard error when it reads the folder.
    pub fn warnings(&self) -> String {
        let outcome = warplens("stats").current_dir(self.path()).arg(".").outcome();
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        outcome.stderr
    }

    /// What `stats` says when it refuses `input`.
    pub fn refusal(&self, input: &str) -> String {
        warplens("stats").current_dir(self.path()).arg(input).is_refused()
    }
}

/// Imports a trace, and checks that its `.wlp` file holds the same.
pub fn import(path: &Path) -> anyhow::Result<Profile> {
    let run = Run::load(&[path.to_owned()], &Settings::default())?;
    let profile = run.profile().unwrap();
    assert_eq!(wlp::File::open(&run.wlp().unwrap()).unwrap().profile().unwrap(), profile);
    Ok(profile)
}

/// The count and the total time of each kernel, by name.
pub fn kernels(profile: &Profile) -> Vec<(String, u64, u64)> {
    let mut sums = std::collections::BTreeMap::<&str, (u64, u64)>::new();
    for part in &profile.parts {
        let spans =
            part.tracks.iter().flat_map(|track| track.spans.iter()).map(|span| (span.label, 1, span.duration_ns()));
        for (label, count, total_ns) in
            spans.chain(part.totals.iter().map(|total| (total.label, total.count, total.total_ns)))
        {
            if let warplens_profile::Detail::Kernel(_) = part.dictionary.detail(label) {
                let sum = sums.entry(part.dictionary.name(label)).or_default();
                *sum = (sum.0 + count, sum.1 + total_ns);
            }
        }
    }
    sums.into_iter().map(|(name, (count, total_ns))| (name.to_owned(), count, total_ns)).collect()
}

/// How many events the diagnostic with these words counts.
pub fn counted(profile: &Profile, words: &str) -> Option<u64> {
    profile.diagnostics.iter().find(|diagnostic| diagnostic.message.contains(words))?.count
}
