//! CPU samples and their call stacks.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, FrameId, PartBuilder, ProfileBuilder};

use super::export::{Export, GlobalId, Strings, base_name};

/// nsys's own default, for a trace with too few samples to tell.
const DEFAULT_INTERVAL_NS: i64 = 1_000_000;
/// Frames that only say why a stack ends.
const STACK_ENDINGS: [&str; 2] = ["[Broken backtraces]", "[Max depth]"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sample {
    thread: GlobalId,
    time: i64,
    id: i64,
}

struct StackEntry {
    sample: i64,
    /// Zero is the running function.
    depth: i64,
    /// The ids of its name and of its module's path.
    code: [Option<i64>; 2],
}

pub fn read(export: &Export, builder: &mut ProfileBuilder) -> Result<()> {
    let mut samples = Vec::new();
    export.database.select("COMPOSITE_EVENTS", &["start", "id", "globalTid", "cpuCycles"]).rows(|row| {
        // Rows without cycles were taken when a thread was descheduled, so they stand for no running time.
        let sample = row.int(0).zip(row.int(1)).filter(|_| row.int(3) != Some(0));
        samples.extend(sample.map(|(time, id)| Sample { thread: GlobalId::new(row.int(2)), time, id }));
        Ok(())
    })?;
    let mut entries = Vec::new();
    export.database.select("SAMPLING_CALLCHAINS", &["id", "stackDepth", "symbol", "module"]).rows(|row| {
        let place = row.int(0).zip(row.int(1));
        entries.extend(place.map(|(sample, depth)| StackEntry { sample, depth, code: [row.int(2), row.int(3)] }));
        Ok(())
    })?;
    samples.sort_unstable();
    entries.sort_by_key(|entry| (entry.sample, entry.depth));
    let stacks: FxHashMap<i64, &[StackEntry]> =
        entries.chunk_by(|a, b| a.sample == b.sample).map(|stack| (stack[0].sample, stack)).collect();

    let (interval, mut frames) = (interval_ns(&samples, read_period(export)?), FxHashMap::default());
    for Sample { thread: GlobalId { pid, tid }, time, id } in samples {
        let part = builder.process(pid);
        let outside_in = stacks.get(&id).into_iter().flat_map(|stack| stack.iter().rev());
        let innermost = outside_in.fold(None, |caller, entry| {
            *frames.entry((pid, caller, entry.code)).or_insert_with(|| frame(part, &export.strings, caller, entry))
        });
        let Some(stack) = innermost else {
            builder.diagnostics.count("CPU samples without a call stack were left out", 1);
            continue;
        };
        let dictionary = part.dictionary();
        let function = dictionary.string(dictionary.frames[stack.index()].function).to_owned();
        let (thread, label) = (part.thread(tid), part.label(&function, Detail::Sample { stack }));
        part.push(thread, label, time, time.saturating_add(interval), None);
    }
    Ok(())
}

/// The stack once `entry` is added below `caller`.
fn frame(part: &mut PartBuilder, strings: &Strings, caller: Option<FrameId>, entry: &StackEntry) -> Option<FrameId> {
    let (symbol, module) = (strings.name(entry.code[0]), strings.get(entry.code[1]).map(base_name));
    if STACK_ENDINGS.contains(&symbol) {
        return caller;
    }
    if !symbol.starts_with("0x") {
        return Some(part.frame(caller, symbol, module));
    }
    // An address differs from run to run, so all code without symbols in a module counts as one function.
    let function = format!("[{}]", module.unwrap_or("unknown").trim_matches(['[', ']']));
    let dictionary = part.dictionary();
    let repeated = caller.filter(|caller| dictionary.string(dictionary.frames[caller.index()].function) == function);
    repeated.or_else(|| Some(part.frame(caller, &function, module)))
}

/// The period that was asked for: in nanoseconds or in cycles, whichever triggered the samples.
fn read_period(export: &Export) -> Result<Option<i64>> {
    let mut period = None;
    export.database.select("META_DATA_CAPTURE", &["name", "value"]).rows(|row| {
        if row.text(0).as_deref() == Some("LINUX_PERF_OPTIONS:SAMPLING_PERIOD") {
            period = row.text(1).and_then(|text| text.parse().ok()).filter(|&period| period > 0);
        }
        Ok(())
    })?;
    Ok(period)
}

/// The running time that one sample stands for.
///
/// A thread that shares its core has longer gaps between samples, so only the short gaps show the interval. They are
/// never shorter than a period in nanoseconds, which tells that from one in cycles.
fn interval_ns(samples: &[Sample], period: Option<i64>) -> i64 {
    let neighbours = samples.windows(2).filter(|pair| pair[0].thread == pair[1].thread && pair[0].time < pair[1].time);
    let mut gaps: Vec<i64> = neighbours.map(|pair| pair[1].time.saturating_sub(pair[0].time)).collect();
    gaps.sort_unstable();
    let Some(&short) = gaps.get(gaps.len() / 4) else { return period.unwrap_or(DEFAULT_INTERVAL_NS) };
    period.filter(|&period| short >= period - period / 10).unwrap_or_else(|| {
        let three_figures = 10_i64.pow(short.ilog10().saturating_sub(2));
        short.saturating_add(three_figures / 2) / three_figures * three_figures
    })
}

#[test]
fn a_sample_is_worth_its_period_however_long_the_thread_waited() {
    let every = |gap_ns: i64| (0..20).map(move |id| Sample { thread: GlobalId::new(None), time: id * gap_ns, id });
    let interval = |gap_ns, period| interval_ns(&every(gap_ns).collect::<Vec<_>>(), period);
    assert_eq!(interval(10_000_000, Some(2_000_000)), 2_000_000);
    assert_eq!(interval(800_100, Some(2_000_000)), 800_000, "this period is in cycles");
    assert_eq!(interval(1_000_300, None), 1_000_000);
}
