//! Splits a Perfetto trace into packets, and resolves what they say by reference to earlier ones.

use std::io::{self, BufReader, Read};

use anyhow::{Context, Result, anyhow, ensure};
use prost::Message;
use rustc_hash::FxHashMap;

use super::proto::{BOOT_CLOCK, Clock, Interned, Packet, STATE_CLEARED, TrackEvent};
use crate::limits::MAX_RECORD_BYTES;
use crate::recorder::numbers_in;

/// Field 1 of the trace, with a length.
pub const PACKET_TAG: u8 = 0x0a;

/// Visits each whole packet. False if the last is cut off.
pub fn read(reader: impl Read, mut visit: impl FnMut(Packet) -> Result<()>) -> Result<bool> {
    let (mut reader, mut bytes, mut position) = (BufReader::with_capacity(1 << 18, reader), Vec::new(), 0);
    loop {
        let damaged = |cause: &str| anyhow!("it is damaged at byte {position}: {cause}");
        match next_byte(&mut reader)? {
            None => return Ok(true),
            Some(PACKET_TAG) => {}
            // omnitrace writes a stray zero before its last packet.
            Some(0) => {
                position += 1;
                continue;
            }
            Some(_) => return Err(damaged("no packet starts there")),
        }
        bytes.clear();
        while bytes.last().is_none_or(|last| last & 0x80 != 0) && bytes.len() < 10 {
            let Some(byte) = next_byte(&mut reader)? else { return Ok(false) };
            bytes.push(byte);
        }
        let length = prost::decode_length_delimiter(&bytes[..]).map_err(|_| damaged("a packet has no length"))?;
        let limit = MAX_RECORD_BYTES >> 20;
        ensure!(length <= MAX_RECORD_BYTES, "the packet at byte {position} is over {limit} MiB, which is the limit");
        let next_position = position + 1 + bytes.len() + length;
        bytes.clear();
        if reader.by_ref().take(length as u64).read_to_end(&mut bytes)? < length {
            return Ok(false);
        }
        let packet = Packet::decode(&bytes[..]).map_err(|_| damaged("a packet cannot be decoded"))?;
        visit(packet).with_context(|| format!("byte {position}"))?;
        position = next_position;
    }
}

fn next_byte(reader: &mut BufReader<impl Read>) -> io::Result<Option<u8>> {
    reader.bytes().next().transpose()
}

/// What one writer's earlier packets have set up.
#[derive(Default)]
pub struct Sequence {
    categories: FxHashMap<u64, String>,
    names: FxHashMap<u64, String>,
    annotation_names: FxHashMap<u64, String>,
    default_track: Option<u64>,
    default_clock: Option<u32>,
    /// A clock whose timestamps are differences, and the boot time that it has reached.
    incremental: Option<(Clock, u64)>,
}

impl Sequence {
    /// Takes in a packet's definitions, and gives its time since boot.
    pub fn advance(&mut self, packet: &mut Packet) -> Option<u64> {
        if packet.sequence_flags & STATE_CLEARED != 0 {
            *self = Sequence::default();
        }
        if let Some(defaults) = &packet.defaults {
            (self.default_track, self.default_clock) =
                (defaults.track_event.as_ref().and_then(|event| event.track), defaults.clock_id);
        }
        if let Some(interned) = packet.interned_data.take() {
            let entry = |entry: Interned| (entry.id, string(&entry.text));
            self.categories.extend(interned.categories.into_iter().map(entry));
            self.names.extend(interned.names.into_iter().map(entry));
            self.annotation_names.extend(interned.annotation_names.into_iter().map(entry));
        }
        let clocks = || packet.clock_snapshot.iter().flat_map(|snapshot| &snapshot.clocks);
        if let Some(&clock) = clocks().find(|clock| clock.is_incremental) {
            self.incremental = Some((clock, clocks().find(|clock| clock.id == BOOT_CLOCK).unwrap_or(&clock).timestamp));
        }
        let timestamp = packet.timestamp?;
        match &mut self.incremental {
            Some((clock, now)) if packet.clock_id.or(self.default_clock) == Some(clock.id) => {
                *now = now.saturating_add(timestamp.saturating_mul(clock.unit_ns.unwrap_or(1)));
                Some(*now)
            }
            _ => Some(timestamp),
        }
    }

    pub fn track(&self, event: &TrackEvent) -> u64 {
        event.track.or(self.default_track).unwrap_or(0)
    }

    pub fn name(&self, event: &TrackEvent) -> Option<String> {
        text(&self.names, event.name_id, event.name.as_ref())
    }

    pub fn category(&self, event: &TrackEvent) -> String {
        text(&self.categories, event.category_ids.first().copied(), event.categories.first()).unwrap_or_default()
    }

    /// The numbers in the annotation with one of these names: one, or three for `(8,8,1)`.
    pub fn numbers(&self, event: &TrackEvent, names: &[&str]) -> [Option<u64>; 3] {
        let found = event.annotations.iter().find(|annotation| {
            let interned = annotation.name_id.and_then(|id| self.annotation_names.get(&id)).map(String::as_bytes);
            names.iter().any(|name| interned.or(annotation.name.as_deref()) == Some(name.as_bytes()))
        });
        let Some(annotation) = found else { return [None; 3] };
        let text = String::from_utf8_lossy(annotation.string.as_deref().unwrap_or_default());
        let number = annotation.uint.or_else(|| annotation.int?.try_into().ok());
        let mut numbers = number.into_iter().chain(numbers_in(&text));
        std::array::from_fn(|_| numbers.next())
    }
}

fn text(interned: &FxHashMap<u64, String>, id: Option<u64>, inline: Option<&Vec<u8>>) -> Option<String> {
    inline.map(|bytes| string(bytes)).or_else(|| interned.get(&id?).cloned())
}

/// One definition serves any number of events, so it is cut a little beyond where the profile would cut it.
pub fn string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(70_000)]).into_owned()
}
