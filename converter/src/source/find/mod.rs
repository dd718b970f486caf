//! Finds where in a checkout a profiled routine is defined. A wrong link is worse than none, so doubt gives `None`.

mod branches;
mod choose;
mod cpp;
mod cpp_head;
mod cpp_tokens;
mod definition;
mod fortran;
mod fortran_lines;
mod parameters;
mod paths;
mod prefilter;
#[cfg(test)]
mod tests;

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use choose::{Candidate, Wanted};
use paths::Language;
use prefilter::Prefilter;
use rayon::prelude::*;
use warplens_analysis::source::Query;

/// Larger files are generated tables or amalgamated libraries.
const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub file: String,
    pub line: u32,
    pub routine_lines: RangeInclusive<u32>,
}

/// `files` are relative to `root`, with `/`, and of any type (the module picks sources by extension). One answer for each query.
pub fn find(root: &Path, files: &[String], queries: &[Query]) -> Vec<Option<Found>> {
    let mut sources: Vec<&str> = files.iter().map(String::as_str).filter(|file| Language::of(file).is_some()).collect();
    sources.sort_unstable();
    sources.dedup();
    let wanted: Vec<Wanted> = queries.par_iter().map(|query| Wanted::new(query, &sources)).collect();
    let cpp_filter = Prefilter::new(wanted.iter().map(Wanted::cpp_words), cpp::may_define);
    let fortran_filter = Prefilter::new(wanted.iter().map(Wanted::fortran_words), fortran::may_define);

    let candidates_in = |file| {
        let language = Language::of(file)?;
        let bytes = read(&root.join(file))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut asks = if language == Language::Cpp { &cpp_filter } else { &fortran_filter }.queries_for(bytes);
        for (asks, wanted) in asks.iter_mut().zip(&wanted) {
            // Fypp puts names together, so its files need not mention them.
            *asks = wanted.files.as_ref().map_or(*asks || language == Language::Fypp, |files| files.contains(&file));
        }
        let text = asks.contains(&true).then(|| String::from_utf8_lossy(bytes))?;
        let definitions = match language {
            Language::Cpp => cpp::definitions(&text),
            _ => fortran::definitions(&text, language == Language::OldFortran),
        };
        let mut candidates = Vec::new();
        for (at, wanted) in wanted.iter().enumerate().filter(|&(at, _)| asks[at]) {
            candidates
                .extend(definitions.iter().filter_map(|definition| Some((at, wanted.consider(file, definition)?))));
        }
        Some(candidates)
    };
    let found: Vec<_> = sources.par_iter().copied().filter_map(candidates_in).flatten_iter().collect();
    let mut candidates: Vec<Vec<Candidate>> = vec![Vec::new(); queries.len()];
    found.into_iter().for_each(|(at, candidate)| candidates[at].push(candidate));
    wanted.iter().zip(candidates).map(|(wanted, candidates)| wanted.choose(candidates)).collect()
}

fn read(path: &Path) -> Option<Vec<u8>> {
    fs::symlink_metadata(path).ok().filter(|about| about.is_file() && about.len() <= MAX_FILE_BYTES)?;
    fs::read(path).ok()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
