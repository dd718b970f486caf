use serde::{Deserialize, Serialize};

use super::chunk::{MAX_CHUNK_BYTES, MAX_CHUNK_EVENTS};
use super::error::ensure;
use super::outline::cell_scale;
use super::planes::{Planes, unzigzag, zigzag};
use super::section::{deflate, pack, unpack};
use super::{CounterChunkEntry, Error, OUTLINE_CELLS, Section};
use crate::Window;

/// A bounded run of one counter's values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CounterChunk {
    pub times: Vec<i64>,
    pub values: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Columns {
    /// From the previous time, or the start of the extent.
    gaps: Planes,
    /// The bits of each value, exclusive-or those of the previous one.
    changes: Planes,
}

impl CounterChunk {
    /// Decodes the bytes of `entry.section`.
    pub fn decode(entry: &CounterChunkEntry, bytes: &[u8]) -> Result<CounterChunk, Error> {
        let count = entry.points as usize;
        ensure(count <= MAX_CHUNK_EVENTS, "a chunk is too long")?;
        let columns: Columns = unpack(&entry.section.inflate_up_to(bytes, MAX_CHUNK_BYTES)?)?;
        let (mut time, mut bits, mut series) = (entry.extent.start, 0, CounterChunk::default());
        for (gap, change) in columns.gaps.join(count)?.into_iter().zip(columns.changes.join(count)?) {
            (time, bits) = (time.wrapping_add(unzigzag(gap)), bits ^ change);
            series.times.push(time);
            series.values.push(f64::from_bits(bits));
        }
        let is_plausible = |&time: &i64| Window::new(time, time).is_plausible();
        ensure(series.times.is_sorted() && series.times.iter().all(is_plausible), "a counter has impossible times")?;
        Ok(series)
    }
}

/// Encodes at least one value. The entry's section is for the caller to fill in.
pub(super) fn encode(times: &[i64], values: &[f64]) -> (CounterChunkEntry, Vec<u8>) {
    let extent = Window::new(times[0], times[times.len() - 1]);
    let previous_times = std::iter::once(&extent.start).chain(times);
    let gaps: Vec<u64> = times.iter().zip(previous_times).map(|(time, previous)| zigzag(time - previous)).collect();
    let previous_values = std::iter::once(&0.0).chain(values);
    let changes: Vec<u64> =
        values.iter().zip(previous_values).map(|(value, previous)| value.to_bits() ^ previous.to_bits()).collect();

    let mut outline = vec![f32::MIN; OUTLINE_CELLS];
    let cell = |time: i64| (((time - extent.start) as f64 * cell_scale(extent)) as usize).min(OUTLINE_CELLS - 1);
    for (index, (&time, &value)) in times.iter().zip(values).enumerate() {
        let until = times.get(index + 1).copied().unwrap_or(time);
        outline[cell(time)..=cell(until)].iter_mut().for_each(|highest| *highest = highest.max(value as f32));
    }
    let columns = Columns { gaps: Planes::split(&gaps), changes: Planes::split(&changes) };
    (
        CounterChunkEntry { section: Section::default(), points: times.len() as u32, extent, outline },
        deflate(&pack(&columns)),
    )
}
