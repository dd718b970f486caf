//! A part's GPUs and messages. They have a section of their own, which a timeline fetches only to draw a message.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::section::{deflate, pack, unpack};
use super::{Error, Section};
use crate::{Allotment, Communication, Communicator, GpuSpec, Gpus, Part, Transfer};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Layout<'a> {
    gpus: BTreeMap<u32, GpuSpec>,
    allotments: BTreeMap<(u64, Option<u32>), Allotment>,
    communicators: Vec<Communicator>,
    transfers: Cow<'a, [Transfer]>,
    collective_bytes: BTreeMap<String, (u64, u64)>,
}

/// `None` if the part has nothing to put there.
pub(super) fn encode(Part { gpus, communication, .. }: &Part) -> Option<Vec<u8>> {
    let layout = Layout {
        gpus: gpus.specs.clone(),
        allotments: gpus.allotments.clone(),
        communicators: communication.communicators.clone(),
        transfers: Cow::Borrowed(&communication.transfers),
        collective_bytes: communication.collective_bytes.clone(),
    };
    (*gpus != Gpus::default() || **communication != Communication::default()).then(|| deflate(&pack(&layout)))
}

/// Decodes the bytes of [`super::Catalog::annex`].
pub fn decode_annex(section: Section, bytes: &[u8]) -> Result<(Gpus, Communication), Error> {
    let Layout { gpus, allotments, communicators, transfers, collective_bytes } = unpack(&section.inflate(bytes)?)?;
    let is_whole = transfers.iter().all(|it| (it.communicator as usize) < communicators.len());
    ensure(is_whole, "a message names no communicator")?;
    let communication = Communication { communicators, transfers: transfers.into(), collective_bytes };
    Ok((Gpus { specs: gpus, allotments }, communication))
}
