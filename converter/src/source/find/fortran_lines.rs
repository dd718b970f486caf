//! Undoes Fortran's source forms: comments, strings, continuation and fixed columns.

use super::definition::WILDCARD;

const MARK_COLUMN: usize = 5;
const FIXED_WIDTH: usize = 72;

pub(super) enum SourceLine<'a> {
    /// Of cpp or Fypp.
    Directive(&'a str),
    Code {
        text: &'a str,
        is_continued: bool,
    },
}

/// The lines that are not comments, with their numbers.
pub(super) fn lines(source: &str, may_be_fixed: bool) -> Vec<(u32, SourceLine<'_>)> {
    let is_fixed = may_be_fixed && !source.lines().any(is_free_form);
    let (mut lines, mut last_code, mut is_in_directive) = (Vec::new(), None::<usize>, false);
    for (number, line) in (1..).zip(source.lines()) {
        let text = line.trim_ascii();
        let mark = is_fixed.then(|| continuation_mark(line)).flatten();
        if is_in_directive || (text.starts_with('#') && mark.is_none()) {
            lines.extend((!is_in_directive).then_some((number, SourceLine::Directive(text))));
            is_in_directive =
                text.ends_with('\\') || (text.ends_with('&') && (is_in_directive || text.starts_with("#:")));
            continue;
        }
        if text.is_empty() || (text.starts_with('!') && mark.is_none()) || (is_fixed && is_fixed_comment(line)) {
            continue;
        }
        if let Some((_, SourceLine::Code { is_continued, .. })) = mark.and(last_code).map(|at| &mut lines[at]) {
            *is_continued = true;
        }
        // Punched cards were numbered in their last eight columns. Other long lines rely on a compiler's option.
        let is_card = is_fixed && line.len() == FIXED_WIDTH + 8;
        let columns = mark.map_or(0, |at| at + 1)..if is_card { FIXED_WIDTH } else { line.len() };
        last_code = Some(lines.len());
        lines.push((number, SourceLine::Code { text: line.get(columns).unwrap_or(line), is_continued: false }));
    }
    lines
}

fn is_fixed_comment(line: &str) -> bool {
    line.starts_with(['c', 'C', 'd', 'D', '*', '!'])
}

/// Many projects keep free form in `.F` files. Fixed form has no statement in its first columns.
fn is_free_form(line: &str) -> bool {
    let text = line.trim_start_matches(' ');
    let starts_early = line.len() - text.len() < MARK_COLUMN && text.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_continued = line.len() < FIXED_WIDTH && line.ends_with('&') && text != "&" && !line.contains('!');
    (starts_early || is_continued) && !is_fixed_comment(line) && !text.starts_with('#')
}

fn continuation_mark(line: &str) -> Option<usize> {
    match line.as_bytes() {
        [b'\t', b'1'..=b'9', ..] => Some(1),
        [b' ', b' ', b' ', b' ', b' ', mark, ..] if !b" 0\t".contains(mark) => Some(MARK_COLUMN),
        _ => None,
    }
}

/// The statements of a line and of those that continue it: in lower case, with strings emptied.
#[derive(Clone, Default)]
pub(super) struct Statements {
    pub text: String,
    quote: Option<u8>,
}

impl Statements {
    /// Whether the line ends in `&`.
    pub fn append(&mut self, line: &str) -> bool {
        let line = line.trim_ascii();
        if !line.starts_with('&') {
            self.text.push(' ');
        }
        let mut rest = line.strip_prefix('&').unwrap_or(line).as_bytes();
        while let [byte, after @ ..] = rest {
            rest = after;
            match (self.quote, *byte) {
                (Some(quote), byte) => self.quote = Some(quote).filter(|&quote| quote != byte),
                (None, b'!') => break,
                (None, b'&') => return true,
                (None, b'\'' | b'"') => self.quote = Some(*byte),
                (None, b'$') if rest.starts_with(b"{") => {
                    rest = rest.windows(2).position(|pair| pair == b"}$").map_or(&[], |at| &rest[at + 2..]);
                    self.text.push(WILDCARD);
                }
                (None, byte) => self.text.push(char::from(byte.to_ascii_lowercase())),
            }
        }
        self.quote.is_some() && line.ends_with('&')
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.quote = None;
    }
}
