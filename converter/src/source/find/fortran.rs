//! The programs and procedures that a Fortran source defines.

use super::branches::{Branches, State};
use super::definition::{Definition, DefinitionKind, WILDCARD};
use super::fortran_lines::{SourceLine, Statements, lines};

/// The words that open a unit, and may follow its `end`.
const UNITS: [&str; 7] = ["subroutine", "function", "procedure", "program", "module", "submodule", "interface"];
/// Module, procedure, contained procedure, then interfaces in interfaces.
const MAX_OPEN_UNITS: usize = 12;
/// No header is longer. Tables of data are.
const MAX_STATEMENT_BYTES: usize = 1 << 16;

#[derive(Clone)]
struct Unit {
    keyword: &'static str,
    /// A submodule has its module first.
    path: Vec<String>,
    may_contain: bool,
    definition: Option<Definition>,
}

#[derive(Clone, Default)]
struct Place {
    units: Vec<Unit>,
    statements: Statements,
    first_line: u32,
}

impl State for Place {
    fn absorb(&mut self, other: Self) {
        for (own, other) in self.units.iter_mut().zip(other.units) {
            own.definition.iter_mut().zip(other.definition).for_each(|(own, other)| own.absorb(other));
        }
    }
}

/// A name follows its keyword, or starts a continuation line. The word `program` starts a line too.
pub(super) fn may_define(before: &[u8], _after: &[u8]) -> bool {
    let mut last_words = before.rsplit(|byte| b" \t&".contains(byte)).filter(|word| !word.is_empty());
    let Some(last) = last_words.next() else { return true };
    let starts_line =
        last.ends_with(b"\n") || (last.len() == 1 && last_words.next().is_some_and(|word| word.ends_with(b"\n")));
    let follows =
        |keyword: &&str| last[last.len().saturating_sub(keyword.len())..].eq_ignore_ascii_case(keyword.as_bytes());
    starts_line || UNITS.iter().any(follows)
}

pub(super) fn definitions(source: &str, may_be_fixed: bool) -> Vec<Definition> {
    let (mut place, mut branches, mut found) = (Place::default(), Branches::default(), Vec::new());
    let mut fypp_macros = 0usize;
    for (number, line) in lines(source, may_be_fixed) {
        match line {
            // What a macro defines belongs to the module that calls it, which is not known.
            SourceLine::Directive(text) if text.starts_with("#:def") => fypp_macros += 1,
            SourceLine::Directive(text) if text.starts_with("#:enddef") => fypp_macros = fypp_macros.saturating_sub(1),
            SourceLine::Directive(text) if branches.follow(text, &mut place).is_none() => break,
            SourceLine::Code { text, is_continued } if fypp_macros == 0 && !branches.is_disabled() => {
                if place.statements.text.is_empty() {
                    place.first_line = number;
                }
                let goes_on = place.statements.append(text) || is_continued;
                if !goes_on || place.statements.text.len() > MAX_STATEMENT_BYTES {
                    for statement in place.statements.text.split(';') {
                        let closed = follow(&mut place.units, statement, place.first_line);
                        found.extend(closed.map(|definition| Definition { last_line: number, ..definition }));
                    }
                    place.statements.clear();
                }
            }
            _ => {}
        }
    }
    found
}

/// Opens or closes a unit if `statement` does, and gives the definition that it ends.
fn follow(units: &mut Vec<Unit>, statement: &str, line: u32) -> Option<Definition> {
    let words = words(statement)?;
    let is_in_interface = units.iter().any(|unit| unit.keyword == "interface");
    let (keyword, path) = match words[..] {
        ["contains"] => {
            units.last_mut()?.may_contain = true;
            return None;
        }
        ["end"] => return units.pop_if(|unit| unit.keyword != "interface")?.definition,
        ["end", keyword, ..] => return units.pop_if(|unit| unit.keyword == keyword)?.definition,
        [first, ..] if first.strip_prefix("end").is_some_and(|keyword| UNITS.contains(&keyword)) => {
            return units.pop_if(|unit| unit.keyword == &first[3..])?.definition;
        }
        ["interface"] | ["interface", _] | ["abstract", "interface"] => ("interface", vec![]),
        ["module", "procedure", name] if !is_in_interface => ("procedure", vec![name]),
        ["module", name] => ("module", vec![name]),
        ["submodule", name] => ("submodule", vec![statement.split(['(', ':', ')']).nth(1)?.trim(), name]),
        ["program", name] => ("program", vec![name]),
        _ => {
            let at = words.iter().position(|word| UNITS[..2].contains(word))?;
            (if words[at] == "function" { "function" } else { "subroutine" }, vec![*words.get(at + 1)?])
        }
    };
    let path: Vec<String> = path.into_iter().map(str::to_owned).collect();
    match keyword {
        "interface" => {}
        "module" | "submodule" | "program" => units.clear(),
        // With no `contains` between them, two headers are alternatives, or the first one's end was not understood.
        _ => drop(units.pop_if(|unit| !unit.may_contain)),
    }
    let has_code = !["interface", "module", "submodule"].contains(&keyword);
    if units.len() < MAX_OPEN_UNITS {
        let definition = (has_code && !is_in_interface).then(|| define(units, keyword, &path[0], statement, line));
        units.push(Unit { keyword, path, may_contain: !has_code, definition });
    }
    None
}

/// The words outside parentheses, without a label. `None` for assignments and most else that is no header or end.
fn words(statement: &str) -> Option<Vec<&str>> {
    let (mut words, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, byte) in statement.bytes().chain([b' ']).enumerate() {
        if super::is_word_byte(byte) || byte == b'$' || char::from(byte) == WILDCARD {
            continue;
        }
        if depth == 0 && start < at && !statement.as_bytes()[start].is_ascii_digit() {
            words.push(statement.get(start..at)?);
        }
        start = at + 1;
        match byte {
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'=' | b':' | b',' if depth == 0 => return None,
            _ => {}
        }
    }
    Some(words)
}

fn define(units: &[Unit], keyword: &str, name: &str, statement: &str, first_line: u32) -> Definition {
    let scopes: Vec<&str> = units.iter().flat_map(|unit| &unit.path).map(String::as_str).collect();
    let spell = |scopes: &[&str]| ["::", "_"].map(|joint| [scopes, &[name.trim_end_matches('_')]].concat().join(joint));
    let mut names = spell(&scopes).to_vec();
    match units.first().map_or(keyword, |outermost| outermost.keyword) {
        "program" if units.is_empty() => names.push("main".to_owned()),
        "program" => names.extend(spell(&["main"])),
        // Compilers name a submodule's procedures after the module, after the submodule, or after both.
        "submodule" => {
            let both = scopes[..2].join(".");
            names.extend(
                [scopes[0], scopes[1], &both].iter().flat_map(|&first| spell(&[&[first], &scopes[2..]].concat())),
            );
        }
        _ => {}
    }
    let partial_names = (1..=scopes.len()).flat_map(|lacking| spell(&scopes[lacking..])).collect();
    let attributes = statement.split_once("attributes").and_then(|(_, rest)| rest.trim_start().strip_prefix('('));
    let is_kernel = attributes.and_then(|rest| rest.split_once(')')).is_some_and(|(list, _)| list.contains("global"));
    let kind = if is_kernel { DefinitionKind::Kernel } else { DefinitionKind::Routine };
    Definition { names, partial_names, kind, is_fortran: true, first_line, ..Definition::default() }
}
