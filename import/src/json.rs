//! Walks a JSON file of any size in bounded memory.
//!
//! `serde_json` parses each record. It is several times quicker on a slice than on a reader, and it cannot keep the
//! records that came before the cut in a killed job's file, so the levels above the records are walked here.

use std::fmt;
use std::io::Read;

use anyhow::{Result, anyhow, bail, ensure};
use memchr::{memchr_iter, memmem};
use rayon::prelude::*;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IgnoredAny};
use serde_json::de::{SliceRead, StrRead};
use serde_json::value::RawValue;
use warplens_profile::{Diagnostics, Loss};

use super::input::BYTE_ORDER_MARK;
use super::limits::{MAX_JSON_DEPTH, MAX_RECORD_BYTES};
use super::{CUT_OFF, Input};

/// How much is read at once, and then parsed in parallel. On two cores, that takes a quarter off a large conversion.
const BATCH_BYTES: usize = 4 << 20;
const PIECE_BYTES: usize = 128 << 10;
/// Shorter arrays are parsed on one thread.
const LONG_ARRAY: usize = 1_000;

#[derive(Debug, thiserror::Error)]
#[error("the file is cut off")]
struct CutOff;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
struct Malformed {
    line: usize,
    cause: String,
    /// It is no JSON at all, rather than JSON of another shape.
    is_syntax: bool,
}

/// Has `walk` take the file's value. If the file is cut off, whatever was visited stays valid.
pub fn read(input: &Input, walk: impl FnOnce(&mut Json) -> Result<()>) -> Result<Diagnostics> {
    let mut json = Json {
        reader: Box::new(input.reader()?),
        buffer: Vec::new(),
        at: 0,
        lines_before: 0,
        depth: 0,
        broken_records: 0,
    };
    json.refill()?;
    json.at = if json.buffer.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut diagnostics = Diagnostics::default();
    match walk(&mut json) {
        Err(error) if error.is::<CutOff>() => diagnostics.count_loss(Loss::CutOff, CUT_OFF, 1),
        Err(error) => return Err(error),
        Ok(()) => ensure!(json.peek().is_err(), "line {}: more follows the end of the JSON", json.line()),
    }
    diagnostics.count_loss(
        Loss::Damaged,
        "events are not valid JSON, as when a name holds an unescaped quote, and were left out",
        json.broken_records,
    );
    Ok(diagnostics)
}

/// Whether the file starts as JSON does, and has `key` near its start.
pub fn starts_with_key(input: &Input, key: &str) -> bool {
    let head = input.text_head().trim_ascii_start();
    matches!(head.first(), Some(b'{' | b'[')) && memmem::find(head, format!("\"{key}\"").as_bytes()).is_some()
}

/// A position in the file. Each method takes one whole value.
pub struct Json<'a> {
    reader: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    at: usize,
    /// Line breaks in what has left the buffer.
    lines_before: usize,
    depth: usize,
    broken_records: u64,
}

impl Json<'_> {
    /// The first byte of the next value.
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            self.at = after_spaces(&self.buffer, self.at);
            match self.buffer.get(self.at) {
                Some(&byte) => return Ok(byte),
                None => ensure!(self.refill()?, CutOff),
            }
        }
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.peek()?;
        loop {
            match parse(SliceRead::new(&self.buffer[self.at..])).map(|(value, length)| (value, self.at + length)) {
                // A number that ends with the buffer may go on.
                Ok((value, end)) if end < self.buffer.len() || !self.buffer[end - 1].is_ascii_digit() => {
                    self.at = end;
                    return Ok(value);
                }
                Err(error) if !error.is_eof() => {
                    let message = error.to_string();
                    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                    let cause = crate::clip(cause, 200);
                    bail!(Malformed {
                        line: self.line() + error.line().saturating_sub(1),
                        cause,
                        is_syntax: error.is_syntax()
                    });
                }
                _ if self.buffer.len() - self.at > MAX_RECORD_BYTES => {
                    bail!("line {}: a value is over {} MiB, which is the limit", self.line(), MAX_RECORD_BYTES >> 20)
                }
                _ => ensure!(self.refill()?, CutOff),
            }
        }
    }

    /// `visit` gets each key, and must take its value.
    pub fn object(&mut self, mut visit: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence(*b"{}", |json| {
            let Text(key) = json.value()?;
            json.expect(b':')?;
            visit(json, &key)
        })
    }

    /// `visit` must take one element each time.
    pub fn array(&mut self, visit: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(*b"[]", visit)
    }

    /// Visits the elements of an array in their order. Long arrays of objects are parsed on all cores.
    pub fn records<T: DeserializeOwned + Send>(&mut self, mut visit: impl FnMut(T) -> Result<()>) -> Result<()> {
        let (mut taken, mut broken, mut first_fault) = (0, 0, None);
        self.array(|json| {
            taken += 1;
            if taken > LONG_ARRAY {
                json.batch(&mut visit)?;
            }
            // Chrome's format allows a comma after the last element.
            let first_byte = json.peek()?;
            match if first_byte == b']' { return Ok(()) } else { json.value() } {
                Ok(record) => visit(record),
                Err(fault) => {
                    let is_syntax = fault.downcast_ref().is_some_and(|fault: &Malformed| fault.is_syntax);
                    if !(is_syntax && first_byte == b'{' && json.skip_broken_record()?) {
                        return Err(fault);
                    }
                    broken += 1;
                    first_fault.get_or_insert(fault);
                    Ok(())
                }
            }
        })?;
        self.broken_records += broken as u64;
        // Then it is not a few names that are at fault.
        first_fault.filter(|_| 2 * broken > taken && taken <= LONG_ARRAY).map_or(Ok(()), Err)
    }

    /// Moves to the end of an object that cannot be parsed: the first brace that the next object or the array's end follows.
    fn skip_broken_record(&mut self) -> Result<bool> {
        if self.buffer.len() - self.at < BATCH_BYTES / 2 {
            self.refill()?;
        }
        let buffer = &self.buffer;
        let is_end = |&end: &usize| match next_element(buffer, end) {
            Some(next) => {
                buffer[next..].strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
            }
            None => {
                let rest = buffer[end..].trim_ascii_start().strip_prefix(b"]");
                rest.is_some_and(|rest| matches!(rest.trim_ascii_start().first(), None | Some(b',' | b'}')))
            }
        };
        let end = memchr_iter(b'}', &buffer[self.at..]).map(|at| self.at + at + 1).find(is_end);
        self.at = end.unwrap_or(self.at);
        Ok(end.is_some())
    }

    pub fn skip(&mut self) -> Result<()> {
        match self.peek()? {
            b'{' => self.object(|json, _| json.skip()),
            b'[' => self.records(|_: IgnoredAny| Ok(())),
            _ => self.value().map(|_: IgnoredAny| ()),
        }
    }

    fn sequence(&mut self, [open, close]: [u8; 2], mut visit: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(open)?;
        self.depth += 1;
        if self.depth > MAX_JSON_DEPTH {
            bail!("line {}: the JSON nests more than {MAX_JSON_DEPTH} deep, which is the limit", self.line());
        }
        while self.peek()? != close {
            visit(self)?;
            if self.peek()? != close {
                self.expect(b',')?;
            }
        }
        self.depth -= 1;
        self.expect(close)
    }

    /// Takes the elements in the buffer that a comma follows.
    ///
    /// Where an element starts is known only once those before it are parsed. So each thread guesses a start, by the
    /// bytes between two elements, and its work is kept only if the piece before it ends exactly there.
    fn batch<T: DeserializeOwned + Send>(&mut self, visit: &mut impl FnMut(T) -> Result<()>) -> Result<()> {
        if self.buffer.len() - self.at < BATCH_BYTES / 2 {
            self.refill()?;
        }
        self.peek()?;
        let buffer = &self.buffer;
        let Ok((IgnoredAny, length)) = parse(SliceRead::new(&buffer[self.at..])) else { return Ok(()) };
        let end = self.at + length;
        let Some(second) = next_element(buffer, end) else { return Ok(()) };
        let joint = &buffer[end - 1..buffer.len().min(second + 6)];
        let guess = |from: usize| {
            let within = &buffer[from..buffer.len().min(from + PIECE_BYTES)];
            memmem::find(within, joint).map(|at| from + at + second - (end - 1))
        };
        let guesses = (self.at..buffer.len()).step_by(PIECE_BYTES).skip(1).filter_map(guess);
        let starts: Vec<usize> = [self.at].into_iter().chain(guesses).chain([buffer.len()]).collect();
        let pieces: Vec<_> = starts.par_windows(2).map(|piece| parse_elements(buffer, piece[0], piece[1])).collect();
        for (piece, guessed) in starts.windows(2).zip(pieces) {
            let (records, next) = if piece[0] == self.at { guessed } else { parse_elements(buffer, self.at, piece[1]) };
            records.into_iter().try_for_each(&mut *visit)?;
            self.at = next;
            if next < piece[1] {
                break;
            }
        }
        Ok(())
    }

    fn expect(&mut self, wanted: u8) -> Result<()> {
        let found = self.peek()?;
        if found != wanted {
            return Err(anyhow!(
                "line {}: expected `{}`, found `{}`",
                self.line(),
                wanted as char,
                found.escape_ascii()
            ));
        }
        self.at += 1;
        Ok(())
    }

    /// Drops what was taken and reads more. False at the end of the file.
    fn refill(&mut self) -> Result<bool> {
        self.lines_before = self.line() - 1;
        self.buffer.drain(..self.at);
        self.at = 0;
        Ok(self.reader.by_ref().take(BATCH_BYTES as u64).read_to_end(&mut self.buffer)? > 0)
    }

    fn line(&self) -> usize {
        self.lines_before + memchr_iter(b'\n', &self.buffer[..self.at]).count() + 1
    }
}

fn after_spaces(buffer: &[u8], at: usize) -> usize {
    buffer.len() - buffer[at..].trim_ascii_start().len()
}

/// The value at the start of `source`, and its length.
fn parse<'a, T: DeserializeOwned>(source: impl serde_json::de::Read<'a>) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::StreamDeserializer::new(source);
    let value = values.next().unwrap_or_else(|| serde_json::from_slice(b""))?;
    Ok((value, values.byte_offset()))
}

/// Where the next element starts, if a comma follows the one that ends at `end`.
fn next_element(buffer: &[u8], end: usize) -> Option<usize> {
    let comma = after_spaces(buffer, end);
    (buffer.get(comma) == Some(&b',')).then(|| after_spaces(buffer, comma + 1))
}

/// The elements that start from `start` until `limit`, up to any that is last or faulty, and where the next one starts.
fn parse_elements<T: DeserializeOwned>(buffer: &[u8], start: usize, limit: usize) -> (Vec<T>, usize) {
    // Checking the UTF-8 once spares serde_json doing so for every key.
    let text = buffer.get(start..limit).and_then(|piece| str::from_utf8(piece).ok()).unwrap_or_default();
    let (mut records, mut at) = (Vec::new(), start);
    while at < limit {
        let quick = text.get(at - start..).and_then(|text| parse(StrRead::new(text)).ok());
        let Some((record, length)) = quick.or_else(|| parse(SliceRead::new(&buffer[at..])).ok()) else { break };
        let Some(next) = next_element(buffer, at + length) else { break };
        records.push(record);
        at = next;
    }
    (records, at)
}

/// A string in which invalid UTF-8, which profilers copy from programs, is replaced rather than refused.
#[derive(Default)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Visitor)
    }
}

/// A value of any type, or none. Chrome traces write the same field as a number here and as a string there.
#[derive(Default, serde::Deserialize)]
pub struct Loose(Option<Box<RawValue>>);

impl Loose {
    /// The value as it is written, without quotes. Empty if there is none.
    pub fn raw(&self) -> &str {
        self.0.as_ref().map_or("", |value| value.get().trim_matches('"'))
    }

    pub fn uint(&self) -> Option<u64> {
        self.raw().parse().ok()
    }

    /// `None` if the value is of another type.
    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.0.as_ref()?.get()).ok()
    }

    /// Reads microseconds. As a float, the time since 1970 would lose its last three digits.
    pub fn as_nanoseconds(&self) -> Option<i64> {
        let text = self.raw();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if text.contains(['e', 'E']) {
            return text.parse().ok().map(|microseconds: f64| (microseconds * 1e3).round() as i64);
        }
        let digits = fraction.chars().chain(['0'; 4]).take(4);
        let tenths = digits.map(|digit| digit.to_digit(10)).try_fold(0, |sum, digit| Some(sum * 10 + digit?))?;
        let sign = if text.starts_with('-') { -1 } else { 1 };
        whole.parse::<i64>().ok()?.checked_mul(1_000)?.checked_add(sign * i64::from((tenths + 5) / 10))
    }
}
