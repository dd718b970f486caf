//! Nsight Systems traces, through `stats`, `convert`, `merge` and `export`.

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod export;
mod import;
mod output;
mod ranks;
mod stats;
mod wlp;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use warplens::{Run, Settings};
use warplens_profile::Profile;

use crate::common::{Expect, fixture, warplens};

fn trace(name: &str) -> PathBuf {
    fixture(&format!("nsys/{name}.sqlite.gz"))
}

/// Constructs the export `path`: the fixture `name`, changed by `sql`.
fn edited(name: &str, path: PathBuf, sql: &str) -> PathBuf {
    std::io::copy(&mut GzDecoder::new(File::open(trace(name)).unwrap()), &mut File::create(&path).unwrap()).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("PRAGMA synchronous = OFF; {sql}")).unwrap();
    path
}

fn convert(input: &Path, output: PathBuf) -> PathBuf {
    warplens("convert").arg(input).arg("-o").arg(&output).succeeds();
    output
}

fn profile(inputs: &[PathBuf]) -> Profile {
    Run::load(inputs, &Settings::default()).unwrap().profile().unwrap()
}

fn says(profile: &Profile, words: &str) -> bool {
    profile.diagnostics.iter().any(|diagnostic| diagnostic.message.contains(words))
}

fn file_names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
