//! Brings what an earlier version of the format stored up to today's.
//!
//! A file has a version, and so has each of its parts, since `merge` copies parts as they are. To change a layout,
//! raise [`FORMAT_VERSION`] and add an arm here that decodes the old one and converts it.

use serde::Deserialize;

use super::section::unpack;
use super::{Catalog, Error, FORMAT_VERSION, Head};
use crate::Loss;

/// Release 0.1.0 wrote no version in a part.
pub(super) fn first_version() -> u32 {
    1
}

pub(super) fn head(version: u32, inflated: &[u8]) -> Result<Head, Error> {
    match version {
        FORMAT_VERSION => unpack(inflated).map(with_typed_losses),
        other => Err(unknown(other)),
    }
}

/// Release 0.1.0 stored a loss only as its message.
fn with_typed_losses(mut head: Head) -> Head {
    for untyped in head.diagnostics.0.iter_mut().filter(|it| it.loss.is_none() && it.message.contains("cut off")) {
        untyped.loss = Some(if untyped.message.contains("files are cut off") { Loss::CutOff } else { Loss::Damaged });
    }
    head
}

pub(super) fn catalog(inflated: &[u8]) -> Result<Catalog, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(default = "first_version")]
        version: u32,
    }
    // A catalog can be large, so it is read twice only if it is not today's.
    match unpack::<Catalog>(inflated) {
        Ok(stored) if stored.version == FORMAT_VERSION => Ok(stored),
        failed => match unpack::<Versioned>(inflated)?.version {
            FORMAT_VERSION => failed,
            other => Err(unknown(other)),
        },
    }
}

fn unknown(version: u32) -> Error {
    if version > FORMAT_VERSION { Error::Newer(version) } else { Error::Damaged("it has no version") }
}

#[test]
fn a_part_of_a_later_version_is_refused_as_such() {
    let later = std::collections::BTreeMap::from([("version", FORMAT_VERSION + 1), ("chunks", 0)]);
    assert_eq!(catalog(&super::section::pack(&later)), Err(Error::Newer(FORMAT_VERSION + 1)));
    let today = Catalog { version: FORMAT_VERSION, ..Catalog::default() };
    assert_eq!(catalog(&super::section::pack(&today)), Ok(today));
}
