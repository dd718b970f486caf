//! Reads text a line at a time, in bounded memory.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};

use super::Input;
use super::input::BYTE_ORDER_MARK;
use super::limits::MAX_RECORD_BYTES;

pub struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    terminator: u8,
    /// Of the line read last, from 1.
    pub number: u64,
    /// Whether that line had an end. One without may have been cut off.
    pub was_terminated: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: &'a Input) -> Result<Self> {
        let reader: Box<dyn Read> = Box::new(input.reader()?);
        let reader = BufReader::with_capacity(1 << 18, reader);
        Ok(Lines { reader, terminator: terminator(input), number: 0, was_terminated: true })
    }

    /// Replaces `line` by the next one, without its end. False once there is none.
    pub fn read(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        if self.reader.by_ref().take(MAX_RECORD_BYTES as u64 + 1).read_until(self.terminator, line)? == 0 {
            return Ok(false);
        }
        self.number += 1;
        let limit = MAX_RECORD_BYTES >> 20;
        ensure!(line.len() <= MAX_RECORD_BYTES, "line {} is longer than {limit} MiB, which is the limit", self.number);
        self.was_terminated = line.last() == Some(&self.terminator);
        while line.pop_if(|last| matches!(last, b'\n' | b'\r')).is_some() {}
        if self.number == 1 && line.starts_with(BYTE_ORDER_MARK) {
            line.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(true)
    }
}

/// The lines at the start of a file, to recognise it by.
pub fn first_lines(input: &Input) -> impl Iterator<Item = &[u8]> {
    let terminator = terminator(input);
    input.text_head().split(move |&byte| byte == terminator).map(|line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// Spreadsheets on macOS can still end lines with a carriage return alone.
fn terminator(input: &Input) -> u8 {
    if input.head().contains(&b'\r') && !input.head().contains(&b'\n') { b'\r' } else { b'\n' }
}
