//! Which definitions fit a query, and whether one of them stands out.

use std::ops::RangeInclusive;

use super::definition::{Definition, DefinitionKind, WILDCARD};
use super::parameters::Signature;
use super::{Found, Query, paths};

/// Fortran's names have at most 63 characters.
const MAX_FORTRAN_NAME: usize = 63;
/// A name with wildcards must start with this much of its own, or `s_${X}$` would claim every routine.
const MIN_LITERAL_START: usize = 4;

pub(super) struct Wanted<'a> {
    query: &'a Query,
    /// The sources that the query's file may be.
    pub files: Option<Vec<&'a str>>,
    cpp_name: String,
    fortran_name: String,
    signature: Option<Signature>,
}

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    file: &'a str,
    lines: RangeInclusive<u32>,
    is_literal: bool,
    has_all_scopes: bool,
    has_same_parameters: bool,
}

impl<'a> Wanted<'a> {
    pub fn new(query: &'a Query, sources: &[&'a str]) -> Wanted<'a> {
        let files = query.file.as_ref().map(|file| paths::ending_like(file, sources));
        let cpp_name = query.routine.trim_end_matches("()").trim_end().replace("(anonymous namespace)::", "");
        let fortran_name = query.routine.trim_end_matches('_').to_ascii_lowercase();
        let signature = query.signature.as_ref().and_then(|signature| Signature::of(last_word(&cpp_name), signature));
        Wanted { query, files, cpp_name, fortran_name, signature }
    }

    pub fn cpp_words(&self) -> Vec<&str> {
        vec![last_word(&self.cpp_name)]
    }

    /// Any underscore may be the one between module and routine.
    pub fn fortran_words(&self) -> Vec<&str> {
        let name = last_word(&self.fortran_name);
        let endings = name.match_indices('_').map(|(at, _)| &name[at + 1..]).chain([name]);
        endings.filter(|word| word.len() <= MAX_FORTRAN_NAME).chain((name == "main").then_some("program")).collect()
    }

    pub fn consider(&self, file: &'a str, definition: &Definition) -> Option<Candidate<'a>> {
        let lines = definition.first_line..=definition.last_line;
        let (holds_line, is_in_named_file) = (self.is_in(&lines), self.files.is_some());
        let name = if definition.is_fortran { &self.fortran_name } else { &self.cpp_name };
        let fits = |own: &&String| {
            let wildcard = definition.is_fortran.then(|| own.find(WILDCARD)).flatten();
            wildcard.map_or(*own == name, |at| (at >= MIN_LITERAL_START || is_in_named_file) && fills(own, name))
        };
        // Linkers' symbols have all their scopes: `dgemm_` is in no module, and C++'s `reduce` in no namespace.
        let is_external = self.query.routine.ends_with('_');
        let may_lack_scopes = is_in_named_file || (definition.is_fortran && !is_external);
        let whole = definition.names.iter().find(fits);
        let spelling = whole.or_else(|| definition.partial_names.iter().filter(|_| may_lack_scopes).find(fits));

        let is_class = matches!(definition.kind, DefinitionKind::Class | DefinitionKind::Functor);
        let is_named = if self.query.routine.is_empty() { holds_line && !is_class } else { spelling.is_some() };
        let is_right_kind = match definition.kind {
            DefinitionKind::Kernel => true,
            _ if self.query.is_kernel => false,
            // C's `struct stat` is not `stat()`.
            DefinitionKind::Class => holds_line || name.contains("::"),
            DefinitionKind::Routine | DefinitionKind::Functor => true,
        };
        let signature = self.signature.as_ref().filter(|_| !is_class);
        (is_named && is_right_kind && signature.is_none_or(|signature| signature.may_be(definition))).then(|| {
            Candidate {
                file,
                lines,
                is_literal: spelling.is_none_or(|own| !own.contains(WILDCARD)),
                has_all_scopes: whole.is_some(),
                has_same_parameters: signature.is_some_and(|signature| signature.is_surely(definition)),
            }
        })
    }

    pub fn choose(&self, mut candidates: Vec<Candidate>) -> Option<Found> {
        if self.query.routine.is_empty() {
            self.files.as_ref().filter(|files| files.len() == 1)?;
            let innermost = candidates.iter().map(|one| *one.lines.start()).max()?;
            candidates.retain(|one| *one.lines.start() == innermost);
        }
        prefer(&mut candidates, |one| one.is_literal);
        prefer(&mut candidates, |one| self.is_in(&one.lines));
        prefer(&mut candidates, |one| one.has_all_scopes);
        prefer(&mut candidates, |one| one.has_same_parameters);
        // A definition that ends in each branch of an `#if` is there several times.
        let last = candidates.last()?;
        candidates.iter().all(|one| one.file == last.file && one.lines.start() == last.lines.start()).then(|| Found {
            file: last.file.to_owned(),
            line: self.query.line.filter(|line| last.lines.contains(line)).unwrap_or(*last.lines.start()),
            routine_lines: last.lines.clone(),
        })
    }

    fn is_in(&self, lines: &RangeInclusive<u32>) -> bool {
        self.query.line.is_some_and(|line| lines.contains(&line))
    }
}

fn prefer(candidates: &mut Vec<Candidate>, is_better: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&is_better) {
        candidates.retain(is_better);
    }
}

fn last_word(name: &str) -> &str {
    name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(name)
}

/// Whether `name` is `pattern` with its wildcards filled in, each within one scope.
fn fills(pattern: &str, name: &str) -> bool {
    let mut literals = pattern.split(WILDCARD);
    let (start, end) = (literals.next().unwrap_or_default(), literals.next_back().unwrap_or_default());
    let middle = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    let rest = middle.and_then(|middle| literals.try_fold(middle, |rest, literal| Some(rest.split_once(literal)?.1)));
    rest.is_some() && pattern.matches(':').count() == name.matches(':').count()
}
