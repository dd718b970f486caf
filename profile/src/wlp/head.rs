use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::section::{deflate, pack};
use super::{Error, Section, upgrade};
use crate::{Diagnostics, Window};

/// The first bytes of every `.wlp` file. The line ending shows up a transfer in text mode.
pub const MAGIC: [u8; 8] = *b"\x89WLP\r\n\x1a\n";
pub const FORMAT_VERSION: u32 = 1;
/// The magic, then the version, the head's length and its checksum as little-endian 32-bit numbers.
pub const PREAMBLE_BYTES: usize = 20;
const MAX_HEAD_BYTES: u64 = 16 << 20;

/// The first section. It alone draws the first screen, and its size does not grow with the trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// The first screen's figures, which `warplens-analysis` owns.
    #[serde(with = "serde_bytes")]
    pub headline: Vec<u8>,
    pub diagnostics: Diagnostics,
    /// Inflates to every table, in a form that `warplens-analysis` owns.
    pub summary: Section,
    /// `None` in a file that keeps no events.
    pub directory: Option<Section>,
    /// Set if the file keeps only the events that touch this stretch of the run.
    pub excerpt: Option<Window>,
}

impl Head {
    /// How many bytes from the start of the file [`Head::decode`] needs, given at least the preamble.
    pub fn end(file_start: &[u8]) -> Result<u64, Error> {
        Ok(Self::preamble(file_start)?.1.range().end)
    }

    /// The version of the format that the file was written in, given at least the preamble.
    pub fn version(file_start: &[u8]) -> Result<u32, Error> {
        Ok(Self::preamble(file_start)?.0)
    }

    pub fn decode(file_start: &[u8]) -> Result<Head, Error> {
        let section = Self::preamble(file_start)?.1;
        let bytes = file_start[PREAMBLE_BYTES..].get(..section.length as usize).ok_or(Error::Truncated)?;
        let mut head: Head = upgrade::head(Self::version(file_start)?, &section.inflate_up_to(bytes, MAX_HEAD_BYTES)?)?;
        head.summary.rebase(section.range().end);
        head.directory.iter_mut().for_each(|directory| directory.rebase(section.range().end));
        Ok(head)
    }

    /// The preamble and the head, whose offsets count from its own end.
    pub(super) fn encode(&self) -> Vec<u8> {
        let deflated = deflate(&pack(self));
        let numbers = [FORMAT_VERSION, deflated.len() as u32, crc32fast::hash(&deflated)];
        [&MAGIC[..], &numbers.map(u32::to_le_bytes).concat(), &deflated].concat()
    }

    /// The version, and where the head lies.
    fn preamble(file_start: &[u8]) -> Result<(u32, Section), Error> {
        if !file_start.starts_with(&MAGIC[..4]) {
            return Err(Error::NotWlp);
        }
        let preamble = file_start.get(..PREAMBLE_BYTES).ok_or(Error::Truncated)?;
        ensure(preamble.starts_with(&MAGIC), "it was copied as text")?;
        let number =
            |at: usize| u32::from_le_bytes([preamble[at], preamble[at + 1], preamble[at + 2], preamble[at + 3]]);
        match number(8) {
            0 => Err(Error::Damaged("it has no version")),
            newer if newer > FORMAT_VERSION => Err(Error::Newer(newer)),
            version => {
                Ok((version, Section { offset: PREAMBLE_BYTES as u64, length: number(12), checksum: number(16) }))
            }
        }
    }
}
