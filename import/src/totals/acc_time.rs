//! What an NVHPC program prints at exit under `NVCOMPILER_ACC_TIME=1`, amid the rest of a job's log.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result};
use memchr::memmem;
use warplens_profile::{CopyDirection, Detail, Launch, Loss, Profile, ProfileBuilder, Rank, RankSource, Total};

use super::NO_TIMELINE;
use crate::lines::Lines;
use crate::numbers::{self, DecimalMark};
use crate::recorder::numbers_in;
use crate::{Format, Input, Reader, limits};

pub const FORMAT: Format =
    Format { name: "NVCOMPILER_ACC_TIME text", name_words: &[], recognise, reader: Reader::Totals(read) };

const TITLE: &str = "Accelerator Kernel Timing data";
const UNPAIRED: &str = "NVCOMPILER_ACC_TIME entries are incomplete, and were left out: the log is cut off, or ranks \
                        printed at once (label their lines, with `srun -l` or `mpiexec -prepend-rank`)";

/// The block comes at the end of the log, so all of a text file is searched.
fn recognise(input: &Input) -> Result<bool> {
    if input.head().iter().take(512).any(|&byte| byte == 0) {
        return Ok(false);
    }
    let (mut reader, mut window) = (input.reader()?, Vec::new());
    while reader.by_ref().take(1 << 20).read_to_end(&mut window)? > 0 {
        if memmem::find(&window, TITLE.as_bytes()).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(TITLE.len()));
    }
    Ok(false)
}

fn read(inputs: &[Input]) -> Result<Profile> {
    let mut log = Log::default();
    for input in inputs {
        log.file(input).with_context(|| input.path.display().to_string())?;
    }
    let mut profile = log.builder.finish();
    if !profile.parts.is_empty() {
        profile.diagnostics.note(NO_TIMELINE);
    }
    Ok(profile)
}

#[derive(Default)]
struct Log {
    builder: ProfileBuilder,
    /// Each block is a process.
    block_count: usize,
}

/// One rank's block, as far as it has been read.
#[derive(Default)]
struct Block {
    pid: u64,
    routine: String,
    entry: Option<Entry>,
}

/// A kernel or a transfer, whose figures are on the lines that follow.
struct Entry {
    name: String,
    detail: Detail,
    count: u64,
    /// Total, longest and shortest, in microseconds.
    times: Option<[Option<u64>; 3]>,
}

impl Log {
    fn file(&mut self, input: &Input) -> Result<()> {
        let (mut lines, mut bytes) = (Lines::new(input)?, Vec::new());
        // By the launcher's label. Labelled blocks may be interleaved.
        let mut blocks: BTreeMap<Option<u32>, Block> = BTreeMap::new();
        while lines.read(&mut bytes)? {
            // A log that was copied from a CI system's web page has no-break spaces.
            let line = String::from_utf8_lossy(&bytes).replace('\u{a0}', " ");
            let is_title = line.contains(TITLE);
            let (label, text) = unlabelled(&line, |rank| is_title || blocks.contains_key(&Some(rank)));
            if is_title {
                let block = self.begin(label)?;
                blocks.insert(label, block).into_iter().for_each(|mut earlier| self.close(&mut earlier));
            } else if let Some(block) = blocks.get_mut(&label) {
                // A line that was cut off may end inside a number.
                if lines.was_terminated || text.contains("avg=") {
                    self.line(block, text.trim()).with_context(|| format!("line {}", lines.number))?;
                }
            } else if text.contains(" kernel launched ") {
                self.builder.diagnostics.count_loss(Loss::Damaged, UNPAIRED, 1);
            }
        }
        blocks.values_mut().for_each(|block| self.close(block));
        Ok(())
    }

    fn begin(&mut self, label: Option<u32>) -> Result<Block> {
        let pid = self.block_count as u64;
        self.block_count += 1;
        limits::check_processes(self.block_count)?;
        let process = &mut self.builder.process(pid).process;
        process.tool = Some("NVCOMPILER_ACC_TIME".to_owned());
        process.rank = label.map(|number| Rank { number, source: RankSource::Trace });
        Ok(Block { pid, ..Block::default() })
    }

    fn line(&mut self, block: &mut Block, text: &str) -> Result<()> {
        if text.contains(" devicenum=") {
            self.close(block);
            text.split_whitespace().next().unwrap_or_default().clone_into(&mut block.routine);
        } else if let Some((line, what)) = text.split_once(": ").filter(|(line, _)| line.parse::<u32>().is_ok()) {
            self.close(block);
            block.entry = Entry::begin(&block.routine, line, what)?;
        } else if text.contains("time(us): total=") {
            let time = |key| text.split_once(key).map(|(_, rest)| number(rest)).transpose();
            let times = Some([time("total=")?, time("max=")?, time("min=")?]);
            match &mut block.entry {
                // A kernel's device time comes first, and its elapsed time adds the launch to that.
                Some(entry) if entry.times.is_some() && text.starts_with("elapsed") => {}
                Some(entry) if entry.times.is_none() => entry.times = times,
                _ => self.builder.diagnostics.count_loss(Loss::Damaged, UNPAIRED, 1),
            }
        } else if let Some(Entry { detail: Detail::Kernel(launch), .. }) = &mut block.entry
            && text.starts_with("grid:")
        {
            *launch = Launch { grid: sizes(text, "grid:"), block: sizes(text, "block:"), ..*launch };
        }
        Ok(())
    }

    fn close(&mut self, block: &mut Block) {
        let Some(entry) = block.entry.take() else { return };
        let times =
            entry.times.unwrap_or_default().map(|time| time.and_then(|microseconds| microseconds.checked_mul(1_000)));
        let [Some(total_ns), max_ns, min_ns] = times else {
            return self.builder.diagnostics.count_loss(Loss::Damaged, UNPAIRED, 1);
        };
        let process = self.builder.process(block.pid);
        let label = process.label(&entry.name, entry.detail);
        process.push_total(Total { label, count: entry.count, total_ns, min_ns, max_ns, stddev_ns: None });
    }
}

impl Entry {
    /// `None` for a region, which has no time of its own.
    fn begin(routine: &str, line: &str, what: &str) -> Result<Option<Entry>> {
        let copy = |direction: CopyDirection| {
            (direction.name().to_owned(), Detail::Copy { direction, bytes: None, pageable: None })
        };
        // These are the names that the kernels have in a trace, less the module.
        let kernel = |suffix: &str| (format!("{routine}_{line}_gpu{suffix}"), Detail::Kernel(Launch::default()));
        // Older compilers say `reached 9 times`.
        let transfers =
            |kind| ["transfers: ", "reached "].iter().find_map(|word| what.strip_prefix(kind)?.strip_prefix(word));
        let ((name, detail), count) = if let Some(count) = what.strip_prefix("kernel launched ") {
            (kernel(""), count)
        } else if let Some(count) = what.strip_prefix("reduction kernel launched ") {
            (kernel("__red"), count)
        } else if let Some(count) = transfers("data copyin ") {
            (copy(CopyDirection::HostToDevice), count)
        } else if let Some(count) = transfers("data copyout ") {
            (copy(CopyDirection::DeviceToHost), count)
        } else {
            return Ok(None);
        };
        Ok(Some(Entry { name, detail, count: number(count)?, times: None }))
    }
}

/// The number at the start of `text`, which may have thousands separators.
fn number(text: &str) -> Result<u64> {
    let word = text.split_whitespace().next().unwrap_or_default();
    let plain = numbers::plain(word, || Some(DecimalMark::Point)).ok().and_then(|plain| plain.parse().ok());
    plain.with_context(|| format!("`{}` is not a number", crate::clip(word, 40)))
}

/// `[8x8]` after `key`. A size that varied, such as `[1-64]`, is `None`.
fn sizes(text: &str, key: &str) -> Option<[u32; 3]> {
    let (inside, _) = text.split_once(key)?.1.trim_start().strip_prefix('[')?.split_once(']')?;
    let mut sizes = inside.split('x').map(|size| number(size).ok()?.try_into().ok());
    Some([sizes.next()??, sizes.next().unwrap_or(Some(1))?, sizes.next().unwrap_or(Some(1))?])
}

/// Takes off a CI system's timestamp and a launcher's label: `[3] `, `[1,3]<stderr>:` or `3: `.
/// The last looks like a source line, so `is_rank` must vouch for it.
fn unlabelled(line: &str, is_rank: impl Fn(u32) -> bool) -> (Option<u32>, &str) {
    let is_timestamp = |word: &str| word.ends_with('Z') && word.as_bytes().get(10) == Some(&b'T');
    let line = line.split_once(' ').filter(|(word, _)| is_timestamp(word)).map_or(line, |(_, rest)| rest);
    if let Some((label, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let is_label = label.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
        let rank = numbers_in(label).last().and_then(|rank| rank.try_into().ok()).filter(|_| is_label);
        return (rank, rest.trim_start_matches("<stderr>:").trim_start_matches("<stdout>:"));
    }
    match line.split_once(':').and_then(|(label, rest)| Some((label.trim_start().parse().ok()?, rest))) {
        Some((rank, rest)) if is_rank(rank) => (Some(rank), rest),
        _ => (None, line),
    }
}
