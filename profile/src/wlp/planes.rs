//! Columns of numbers as byte planes: all lowest bytes, then all second bytes, and so on.
//! The high planes of small numbers are nearly constant, and deflate to almost nothing.

use serde::{Deserialize, Serialize};

use super::Error;
use super::error::ensure;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Planes(#[serde(with = "serde_bytes")] Vec<u8>);

impl Planes {
    /// Keeps as many planes as the largest number needs.
    pub fn split(numbers: &[u64]) -> Planes {
        let used_bits = numbers.iter().fold(0, |bits, number| bits | number);
        let plane_count = (u64::BITS - used_bits.leading_zeros()).div_ceil(8);
        let mut bytes = Vec::with_capacity(numbers.len() * plane_count as usize);
        for plane in 0..plane_count {
            bytes.extend(numbers.iter().map(|number| (number >> (8 * plane)) as u8));
        }
        Planes(bytes)
    }

    pub fn join(&self, count: usize) -> Result<Vec<u64>, Error> {
        ensure(
            count > 0 && self.0.len().is_multiple_of(count) && self.0.len() / count <= 8,
            "a column has the wrong length",
        )?;
        let mut numbers = vec![0; count];
        for (plane, bytes) in self.0.chunks(count).enumerate() {
            numbers.iter_mut().zip(bytes).for_each(|(number, &byte)| *number |= u64::from(byte) << (8 * plane));
        }
        Ok(numbers)
    }
}

/// Maps 0, -1, 1, -2 to 0, 1, 2, 3, so that small differences of either sign are small numbers.
pub(super) fn zigzag(signed: i64) -> u64 {
    ((signed << 1) ^ (signed >> 63)) as u64
}

pub(super) fn unzigzag(coded: u64) -> i64 {
    (coded >> 1) as i64 ^ -((coded & 1) as i64)
}
