//! roctracer's text: a file for each domain, or all of them amid a program's output.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use warplens_profile::{Loss, Profile, RangeStyle};

use super::{Origin, Records, Work};
use crate::lines::{Lines, first_lines};
use crate::recorder::{Host, Timing, numbers_in};
use crate::rocm::{ROCPROF, Tool};
use crate::{CUT_OFF, Format, Input, NEVER_CLOSED, NEVER_OPENED, Reader};

pub const FORMAT: Format = Format {
    name: "roctracer's text",
    name_words: &["txt", "trace", "results", "api", "hip", "hsa", "kfd", "roctx", "hcc", "ops", "async", "copy"],
    recognise: |input| Ok(first_lines(input).any(|line| Entry::parse(&String::from_utf8_lossy(line)).is_some())),
    reader: Reader::Files(read),
};

const ROCTRACER: Tool = Tool { name: "roctracer", ..ROCPROF };

enum Entry<'a> {
    /// `BEGIN:END PID:TID NAME(ARGUMENTS) :ID`
    Call { timing: Timing, host: Host, name: &'a str, arguments: &'a str, id: Option<u64> },
    /// `BEGIN:END DEVICE:QUEUE NAME:ID:PID`, or `BEGIN:END async-copy:ID:PID`
    Work(Work),
    /// `TIME PID:TID CODE:ID:"MESSAGE"`
    Roctx { time: u64, host: Host, code: u64, id: u64, message: &'a str },
}

impl Entry<'_> {
    fn parse(line: &str) -> Option<Entry<'_>> {
        let pair = |text: &str| text.split_once(':').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let (times, rest) = line.trim().split_once(' ')?;
        let timing = pair(times).map(|(start, end)| Timing::unsigned(Some(start), Some(end), None));
        if let Some(ids) = rest.strip_prefix("async-copy") {
            let mut ids = numbers_in(ids);
            let (origin, pid) = (ids.next().map_or(Origin::Unknown, Origin::HsaCall), ids.next());
            let name = "async-copy".to_owned();
            return Some(Entry::Work(Work {
                name,
                pid,
                device: None,
                queue: None,
                timing: timing?,
                launch: None,
                origin,
            }));
        }
        let (place, rest) = rest.split_once(' ')?;
        let (pid, tid) = pair(place)?;
        let host = Host { pid, tid };
        let Some(timing) = timing else {
            let (ids, message) = rest.split_once(":\"")?;
            let (code, id) = pair(ids)?;
            return Some(Entry::Roctx {
                time: times.parse().ok()?,
                host,
                code,
                id,
                message: message.strip_suffix('"')?,
            });
        };
        let (body, last) = split_id(rest).map_or((rest, None), |(body, id)| (body, Some(id)));
        if last.is_none() || body.ends_with(' ') {
            let (name, arguments) = body.split_once('(').filter(|(_, arguments)| arguments.contains(')'))?;
            return Some(Entry::Call { timing, host, name, arguments, id: last });
        }
        // Early versions end with the id, and name no process.
        let (name, id, process) = split_id(body).map_or((body, last?, None), |(name, id)| (name, id, last));
        let (device, queue, origin) = (Some(pid), Some(tid), Origin::HipCall(id));
        Some(Entry::Work(Work { name: name.to_owned(), pid: process, device, queue, timing, launch: None, origin }))
    }
}

fn split_id(text: &str) -> Option<(&str, u64)> {
    let (body, id) = text.rsplit_once(':')?;
    Some((body, id.parse().ok()?))
}

/// Whether a line that [`Entry::parse`] refused was meant as a record, rather than being the program's own output.
fn starts_like_a_record(line: &str) -> bool {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    digits >= 10 && line[digits..].contains(':')
}

/// A range that has begun: its name, its start and its thread.
type Open = (String, u64, Host);

#[derive(Default)]
struct Import {
    records: Records,
    pushed: BTreeMap<Host, Vec<Open>>,
    /// By process and id.
    started: BTreeMap<(u64, u64), Open>,
}

fn read(inputs: &[Input]) -> Result<Profile> {
    let mut import = Import::default();
    for input in inputs {
        import.file(input).with_context(|| input.path.display().to_string())?;
    }
    let unclosed = import.pushed.values().map(Vec::len).sum::<usize>() + import.started.len();
    import.records.recorder.builder.diagnostics.count(NEVER_CLOSED, unclosed as u64);
    import.records.finish(&ROCTRACER).with_context(|| inputs[0].path.display().to_string())
}

impl Import {
    fn file(&mut self, input: &Input) -> Result<()> {
        let (mut lines, mut bytes) = (Lines::new(input)?, Vec::new());
        let mut first_broken = None;
        while lines.read(&mut bytes)? {
            let text = String::from_utf8_lossy(&bytes);
            match Entry::parse(&text) {
                Some(Entry::Call { timing, host, name, arguments, id }) => {
                    self.records.call(host, name, arguments, id, timing)?
                }
                // The process id comes last, and what is left of it is still a number.
                Some(Entry::Work(work))
                    if !lines.was_terminated && self.records.work.last().is_none_or(|last| last.pid != work.pid) =>
                {
                    self.records.recorder.builder.diagnostics.count_loss(Loss::CutOff, CUT_OFF, 1)
                }
                Some(Entry::Work(work)) => self.records.work.push(work),
                Some(Entry::Roctx { time, host, code, id, message }) => self.roctx(time, host, code, id, message)?,
                None if !starts_like_a_record(&text) => {}
                None if !lines.was_terminated => {
                    self.records.recorder.builder.diagnostics.count_loss(Loss::CutOff, CUT_OFF, 1)
                }
                // Threads and the program print to the same stream, so one broken line does not spoil the rest.
                None => {
                    first_broken.get_or_insert(lines.number);
                    let message = "lines of roctracer's text are broken, and were left out";
                    self.records.recorder.builder.diagnostics.count_loss(Loss::Damaged, message, 1);
                }
            }
        }
        if let Some(line) = first_broken {
            input.host.notify(crate::Notice::BrokenLine { path: input.path.clone(), line });
        }
        Ok(())
    }

    fn roctx(&mut self, time: u64, host: Host, code: u64, id: u64, message: &str) -> Result<()> {
        let open = (message.to_owned(), time, host);
        let (closed, style) = match code {
            1 => {
                self.pushed.entry(host).or_default().push(open);
                return Ok(());
            }
            2 => (self.pushed.get_mut(&host).and_then(Vec::pop), RangeStyle::PushPop),
            3 => {
                self.started.insert((host.pid, id), open);
                return Ok(());
            }
            4 => (self.started.remove(&(host.pid, id)), RangeStyle::StartEnd),
            _ => (Some(open), RangeStyle::PushPop),
        };
        match closed {
            Some((name, start, host)) => {
                self.records.annotation(host, &name, style, Timing::unsigned(Some(start), Some(time), None))?
            }
            None => self.records.recorder.count(NEVER_OPENED),
        }
        Ok(())
    }
}
