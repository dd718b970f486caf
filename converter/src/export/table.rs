//! A row for each event, as CSV for pandas or DuckDB.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use warplens_analysis::names::for_csv;
use warplens_analysis::{Options, PlacedEvent, place_events};
use warplens_profile::{Detail, Owner, Profile};

use super::describe;

/// The columns, which are a promise. An unknown figure is an empty field.
#[derive(Serialize)]
struct Row {
    rank: Option<u32>,
    pid: u64,
    kind: &'static str,
    name: String,
    /// From the run's first event.
    start_ns: i64,
    end_ns: i64,
    duration_ns: u64,
    step: Option<u32>,
    steady: Option<bool>,
    range: Option<String>,
    thread: Option<u64>,
    gpu: Option<u32>,
    stream: Option<u64>,
    bytes: Option<u64>,
    path: String,
}

pub fn write(profile: Profile, options: &Options, output: &mut dyn Write) -> Result<()> {
    let (mut writer, origin) = (csv::Writer::from_writer(output), profile.extent().map_or(0, |extent| extent.start));
    place_events(&profile.into_lazy_parts(), options, |event| anyhow::Ok(writer.serialize(row(&event, origin))?))?;
    Ok(writer.flush()?)
}

fn row(&PlacedEvent { part, track, span, rank, step, range, path }: &PlacedEvent<'_>, origin: i64) -> Row {
    let (process, detail) = (&part.process, part.dictionary.detail(span.label));
    let (thread, stream) = match track.owner {
        Owner::Thread(id) => (Some(process.threads[id.index()].tid), None),
        Owner::Stream(id) => (None, Some(&process.streams[id.index()])),
    };
    let window = span.window().shifted(process.offset_ns.saturating_sub(origin));
    Row {
        rank,
        pid: process.pid,
        kind: match detail {
            Detail::Copy { .. } => "copy",
            Detail::Fill { .. } => "fill",
            _ => describe::category(detail),
        },
        name: for_csv(part.dictionary.name(span.label)),
        start_ns: window.start,
        end_ns: window.end,
        duration_ns: span.duration_ns(),
        step: step.map(|(number, _)| number),
        steady: step.map(|(_, is_steady)| is_steady),
        range: range.map(for_csv),
        thread,
        gpu: stream.map(|stream| process.devices[stream.device.index()].number),
        stream: stream.map(|stream| stream.number),
        bytes: detail.bytes(),
        path: for_csv(&path.join(" > ")),
    }
}
