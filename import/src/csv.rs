//! Reads the CSV that profilers write, also after a spreadsheet has saved it.
//!
//! It is not RFC 4180, so a CSV library misreads it: rocprofv3 leaves the quotes inside a name unescaped, and rocprof
//! the commas. Only one column holds free text, so a row's surplus fields are put back together there.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use memchr::{memchr, memchr_iter};
use warplens_profile::{Diagnostics, Loss};

use super::lines::{Lines, first_lines};
use super::numbers::{self, Clues, DecimalMark};
use super::{CUT_OFF, Input};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Titles and a tool's own messages may come before the header.
const LAST_HEADER_LINE: usize = 20;
/// A name may hold line breaks, but a quote that is still open after this many lines is a fault.
const MAX_ROW_LINES: u64 = 100;
/// So many rows are looked at to learn the decimal mark.
const SAMPLED_ROWS: u64 = 5_000;

pub const TOTAL_ROW: &str = "rows that only add up the others were left out";

/// The position of a column, if the file has it.
pub type Column = Option<usize>;

pub struct Header {
    line_number: u64,
    /// The number of the first line that is no longer of its table.
    end: u64,
    line: Vec<u8>,
    separator: u8,
    names: Vec<String>,
    /// Decided once, when the first number needs it.
    decimal_mark: OnceLock<Option<DecimalMark>>,
}

impl Header {
    /// The first line at the top of the file that `classify` makes something of.
    pub fn find<T>(input: &Input, classify: impl Fn(&Header) -> Option<T>) -> Option<(Header, T)> {
        let mut lines = (1..).zip(first_lines(input)).take(LAST_HEADER_LINE);
        lines.find_map(|(number, line)| Header::parse(number, line, &classify))
    }

    /// The first line anywhere in the file that holds the lower-case `hint` in any case, and that `classify` makes something of.
    pub fn search<T>(
        input: &Input,
        hint: &str,
        classify: impl Fn(&Header) -> Option<T>,
    ) -> Result<Option<(Header, T)>> {
        let (mut lines, mut line) = (Lines::new(input)?, Vec::new());
        while lines.read(&mut line)? {
            let found = memchr::memmem::find(&line.to_ascii_lowercase(), hint.as_bytes())
                .and_then(|_| Header::parse(lines.number, &line, &classify));
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Each table of a file in which a tool's messages, which `is_message` knows, set several apart.
    pub fn find_all<T>(
        input: &Input,
        classify: impl Fn(&Header) -> Option<T>,
        is_message: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<(Header, T)>> {
        let (mut tables, mut lines, mut line) = (Vec::<(Header, T)>::new(), Lines::new(input)?, Vec::new());
        while lines.read(&mut line)? {
            let open = tables.last_mut().map(|(header, _)| header).filter(|header| header.end == u64::MAX);
            // Files joined with `cat` repeat the header, and stay one table.
            let next = Header::parse(lines.number, &line, &classify)
                .filter(|_| open.as_ref().is_none_or(|open| open.line != line));
            if let Some(open) = open.filter(|_| next.is_some() || is_message(&line)) {
                open.end = lines.number;
            }
            tables.extend(next);
        }
        Ok(tables)
    }

    fn parse<T>(line_number: u64, line: &[u8], classify: impl Fn(&Header) -> Option<T>) -> Option<(Header, T)> {
        SEPARATORS.into_iter().find_map(|separator| {
            let mut fields = Vec::new();
            split(line, separator, &mut fields);
            let names = fields.into_iter().map(|field| text(&line[field]).trim().to_owned());
            let mut header = Header {
                line_number,
                end: u64::MAX,
                line: line.to_vec(),
                separator,
                names: names.collect(),
                decimal_mark: OnceLock::new(),
            };
            while header.names.pop_if(|name| name.is_empty()).is_some() {}
            classify(&header).map(|kind| (header, kind))
        })
    }

    /// Where commas separate the fields and no number says otherwise, it is the point, as the profilers write it.
    fn find_decimal_mark(&self, input: &Input) -> Option<DecimalMark> {
        let (mut clues, mut rows) = (Clues::default(), 0);
        let observe = |row: &Row| {
            (0..self.names.len()).for_each(|column| clues.observe(row.text(Some(column)).trim()));
            rows += 1;
            Ok(!clues.is_settled() && rows < SAMPLED_ROWS)
        };
        self.ragged_rows(input, 2, observe).ok()?;
        clues.decimal_mark().or((self.separator == b',').then_some(DecimalMark::Point))
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// `new|old` takes the first that exists. Only letters and digits matter, in any case.
    pub fn column(&self, names: &str) -> Column {
        names.split('|').find_map(|wanted| self.names.iter().position(|name| is_same_title(name, wanted)))
    }

    pub fn has(&self, names: &str) -> bool {
        self.column(names).is_some()
    }

    pub fn required(&self, names: &str) -> Result<Column> {
        let name = names.split('|').next().unwrap_or(names);
        self.column(names)
            .map(Some)
            .with_context(|| format!("line {}: the header has no column {name}", self.line_number))
    }

    /// Visits each line under this header that has at least `least` fields, for as long as `visit` says so.
    ///
    /// Rows may be short, and a program's output may lie between them. It gives whether a row was cut off.
    pub fn ragged_rows(
        &self,
        input: &Input,
        least: usize,
        mut visit: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<bool> {
        let (mut lines, mut is_cut_off) = (Lines::new(input)?, false);
        let mut row = Row { header: self, input, line: Vec::new(), fields: Vec::new() };
        while lines.read(&mut row.line)? {
            split(&row.line, self.separator, &mut row.fields);
            let is_whole = row.fields.len() >= least;
            // The message of whatever killed the job may follow the start of a row.
            let begins_as_row = matches!(row.line[..], [b'"', b'0'..=b'9', ..]);
            let is_unfinished = !lines.was_terminated && row.fields.len() > 2 && !row.line.starts_with(b"==");
            is_cut_off |= !is_whole && (begins_as_row || is_unfinished) && lines.number > self.line_number;
            if is_whole && lines.number > self.line_number && row.line != self.line {
                row.fields.resize(row.fields.len().max(self.names.len()), 0..0);
                if !visit(&row).with_context(|| format!("line {}", lines.number))? {
                    break;
                }
            }
        }
        Ok(is_cut_off || input.ended_early())
    }

    /// Visits the rows under this header. A faulty row is an error, unless the file was cut off in it.
    pub fn rows(
        &self,
        input: &Input,
        free_text: Column,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<Diagnostics> {
        let mut lines = Lines::new(input)?;
        let mut row = Row { header: self, input, line: Vec::new(), fields: Vec::new() };
        let mut diagnostics = Diagnostics::default();
        while lines.read(&mut row.line)? && lines.number < self.end {
            let is_blank = row.line.iter().all(|&byte| byte == self.separator || b"\" \t\x1a".contains(&byte));
            // Files joined with `cat` repeat the header.
            if is_blank || lines.number <= self.line_number || row.line == self.line {
                continue;
            }
            let first_field = row.line.split(|&byte| byte == self.separator).next().unwrap_or_default();
            if free_text != Some(0) && matches!(first_field, b"Total" | b"\"Total\"" | b"TOTAL") {
                diagnostics.count(TOTAL_ROW, 1);
                continue;
            }
            let number = lines.number;
            match row.complete(&mut lines, free_text).and_then(|()| visit(&row)) {
                Err(_) if !lines.was_terminated && lines.number == number => {
                    diagnostics.count_loss(Loss::CutOff, CUT_OFF, 1)
                }
                outcome => outcome.with_context(|| format!("line {number}"))?,
            }
        }
        Ok(diagnostics)
    }
}

pub fn is_same_title(a: &str, b: &str) -> bool {
    fn letters(title: &str) -> impl Iterator<Item = u8> {
        title.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub struct Row<'a> {
    header: &'a Header,
    input: &'a Input,
    line: Vec<u8>,
    fields: Vec<Range<usize>>,
}

impl Row<'_> {
    /// The field as it stands in the file.
    #[inline]
    pub fn raw(&self, column: Column) -> &[u8] {
        column.map_or(&[], |index| &self.line[self.fields[index].clone()])
    }

    pub fn text(&self, column: Column) -> Cow<'_, str> {
        text(self.raw(column))
    }

    /// `None` for an absent column or an empty field.
    #[inline]
    pub fn uint(&self, column: Column) -> Result<Option<u64>> {
        let digits = self.raw(column);
        // Up to 19 digits cannot overflow.
        let (mut value, mut is_plain) = (0_u64, digits.len() < 20);
        for digit in digits.iter().map(|byte| byte.wrapping_sub(b'0')) {
            is_plain &= digit < 10;
            value = value.wrapping_mul(10).wrapping_add(digit.into());
        }
        if is_plain { Ok((!digits.is_empty()).then_some(value)) } else { self.unusual_uint(column) }
    }

    /// `None` for an absent column, an empty field, or a word for "unknown".
    pub fn float(&self, column: Column) -> Result<Option<f64>> {
        let text = self.plain_number(column)?;
        if ["", "nan", "n/a", "none"].iter().any(|unknown| text.eq_ignore_ascii_case(unknown)) {
            return Ok(None);
        }
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Some).ok_or_else(|| self.fault(column, "is not a plain number"))
    }

    /// The field as `parse` takes it, if it is a number.
    pub fn plain_number(&self, column: Column) -> Result<String> {
        let mark = || *self.header.decimal_mark.get_or_init(|| self.header.find_decimal_mark(self.input));
        let refusal = |_| self.fault(column, "can be read in two ways: save it without thousands separators");
        numbers::plain(self.text(column).trim(), mark).map(Cow::into_owned).map_err(refusal)
    }

    fn unusual_uint(&self, column: Column) -> Result<Option<u64>> {
        let number = &*self.plain_number(column)?;
        if let Ok(value) = number.strip_suffix(".0").unwrap_or(number).parse() {
            return Ok(Some(value));
        }
        match (number.split_once(['E', 'e']), number.parse::<f64>()) {
            _ if number.is_empty() => Ok(None),
            (Some((mantissa, _)), Ok(value)) if value >= 0.0 && value.fract() == 0.0 => {
                // Spreadsheets show 6 digits of a number that has 12 or more, and save what they show.
                if value >= 1e11 && mantissa.len() < 11 {
                    return Err(
                        self.fault(column, "was rounded, probably by a spreadsheet: use the profiler's own file")
                    );
                }
                Ok(Some(value as u64))
            }
            _ => Err(self.fault(column, "is not a whole number")),
        }
    }

    pub fn fault(&self, column: Column, what: &str) -> anyhow::Error {
        let name = column.map_or("", |index| &self.header.names[index]);
        anyhow!("{name} `{}` {what}", crate::clip(&self.text(column), 40))
    }

    /// Splits the line into one field for each column, and takes more lines while a name is open.
    fn complete(&mut self, lines: &mut Lines, free_text: Column) -> Result<()> {
        let (separator, wanted, first_line) = (self.header.separator, self.header.names.len(), lines.number);
        while !split(&self.line, separator, &mut self.fields) {
            let mut next = Vec::new();
            let goes_on = lines.read(&mut next)? && lines.number - first_line < MAX_ROW_LINES;
            split(&next, separator, &mut self.fields);
            let is_own_row = self.fields.len() >= wanted && free_text != Some(0);
            if !goes_on || is_own_row {
                bail!("a quote is never closed");
            }
            self.line.push(b'\n');
            self.line.append(&mut next);
        }
        while self.fields.len() > wanted && self.fields.pop_if(|field| field.start == field.end).is_some() {}
        let found = self.fields.len();
        if let Some(first) = free_text.filter(|_| found > wanted) {
            let last = first + found - wanted;
            let joined = self.fields[first].start..self.fields[last].end;
            let name = self.line[joined.clone()].trim_ascii();
            let is_signature = name.iter().any(|byte| b"(<".contains(byte));
            if if name.starts_with(b"\"") { name.ends_with(b"\"") } else { is_signature } {
                self.fields.splice(first..=last, [joined]);
            }
        }
        if self.fields.len() != wanted {
            bail!("it has {found} fields, but the header has {wanted}");
        }
        Ok(())
    }
}

/// Finds the fields of a line. False if the last of them opens a quote and does not close it.
fn split(line: &[u8], separator: u8, fields: &mut Vec<Range<usize>>) -> bool {
    fields.clear();
    let is_padding = |byte: &&u8| **byte == b' ';
    let mut start = 0;
    loop {
        let opening = start + line[start..].iter().take_while(is_padding).count();
        let end = if line.get(opening) == Some(&b'"') {
            // Only a quote at the end of the field closes it.
            let after_quotes = memchr_iter(b'"', &line[opening + 1..]).map(|at| opening + at + 2);
            let mut ends = after_quotes.map(|end| end + line[end..].iter().take_while(is_padding).count());
            let Some(end) = ends.find(|&end| line.get(end).is_none_or(|&next| next == separator)) else { return false };
            end
        } else {
            line[start..].iter().position(|&byte| byte == separator).map_or(line.len(), |length| start + length)
        };
        fields.push(start..end);
        if end == line.len() {
            return true;
        }
        start = end + 1;
    }
}

fn text(field: &[u8]) -> Cow<'_, str> {
    let (inner, was_quoted) = match field.trim_ascii() {
        [b'"', inner @ .., b'"'] => (inner, true),
        bare => (bare, false),
    };
    // Validating is several times quicker than the lossy conversion.
    let text = str::from_utf8(inner).map_or_else(|_| String::from_utf8_lossy(inner), Cow::Borrowed);
    // Whatever escapes quotes escapes them all.
    let is_escaped = was_quoted && memchr(b'"', inner).is_some() && !text.replace("\"\"", "").contains('"');
    if is_escaped { text.replace("\"\"", "\"").into() } else { text }
}
