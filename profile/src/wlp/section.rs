use std::cell::RefCell;
use std::io::{Read, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Error;
use super::error::ensure;

/// The most that a section may inflate to. The catalog of 5 million distinct names fits.
const MAX_INFLATED_BYTES: u64 = 1 << 30;

/// Where a deflated MessagePack value lies.
///
/// On disk, offsets are relative so that parts can be moved. Once decoded they count from the start of the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Section {
    pub offset: u64,
    pub length: u32,
    /// CRC-32 of the deflated bytes.
    pub checksum: u32,
}

impl Section {
    /// The bytes of the file to fetch.
    pub fn range(self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.length.into())
    }

    /// Appends `deflated` to `body`, and says where it went.
    pub(super) fn append(body: &mut Vec<u8>, deflated: &[u8]) -> Section {
        let section =
            Section { offset: body.len() as u64, length: deflated.len() as u32, checksum: crc32fast::hash(deflated) };
        body.extend_from_slice(deflated);
        section
    }

    pub(super) fn rebase(&mut self, base: u64) {
        self.offset = self.offset.saturating_add(base);
    }

    /// Checks and inflates the bytes at [`Section::range`].
    pub fn inflate(self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        self.inflate_up_to(bytes, MAX_INFLATED_BYTES)
    }

    pub(super) fn verify(self, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() < self.length as usize {
            return Err(Error::Truncated);
        }
        ensure(crc32fast::hash(bytes) == self.checksum, "a checksum does not match")
    }

    pub(super) fn inflate_up_to(self, bytes: &[u8], limit: u64) -> Result<Vec<u8>, Error> {
        self.verify(bytes)?;
        let mut inflated = Vec::new();
        let read = DeflateDecoder::new(bytes).take(limit + 1).read_to_end(&mut inflated);
        ensure(read.is_ok(), "a section does not inflate")?;
        if inflated.len() as u64 > limit {
            return Err(Error::OverLimit("a section inflates to more than any trace needs"));
        }
        Ok(inflated)
    }
}

pub(super) fn unpack<T: DeserializeOwned>(inflated: &[u8]) -> Result<T, Error> {
    rmp_serde::from_slice(inflated).map_err(|_| Error::Damaged("a section does not decode"))
}

/// MessagePack with field names, so that later versions can add fields.
pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("the file's types are all plain data")
}

pub(super) fn deflate(bytes: &[u8]) -> Vec<u8> {
    thread_local! {
        // Its state takes 300 kB. With a new one for each of many small sections, the heap is left full of holes.
        static ENCODER: RefCell<DeflateEncoder<Vec<u8>>> = RefCell::new(DeflateEncoder::new(Vec::new(), Compression::new(4)));
    }
    let deflated = ENCODER.with_borrow_mut(|encoder| encoder.write_all(bytes).and_then(|()| encoder.reset(Vec::new())));
    deflated.expect("writing to memory cannot fail")
}
