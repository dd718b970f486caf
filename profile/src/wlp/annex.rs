//! A part's GPUs and messages. They have a section of their own, which a timeline fetches only to draw a message.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::section::{deflate, pack, unpack};
use super::{Error, Section};
use crate::{Allotment, Communication, Communicator, GpuSpec, Gpus, Part, SizedCall, Transfer};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Layout<'a> {
    gpus: BTreeMap<u32, GpuSpec>,
    allotments: BTreeMap<(u64, Option<u32>), Allotment>,
    communicators: Vec<Communicator>,
    transfers: Cow<'a, [Transfer]>,
    sized_calls: Cow<'a, BTreeMap<String, Vec<SizedCall>>>,
    /// What earlier releases had in place of `sized_calls`: the calls and bytes of each function.
    #[serde(skip_serializing)]
    collective_bytes: BTreeMap<String, (u64, u64)>,
}

/// `None` if the part has nothing to put there.
pub(super) fn encode(Part { gpus, communication, .. }: &Part) -> Option<Vec<u8>> {
    let layout = Layout {
        gpus: gpus.specs.clone(),
        allotments: gpus.allotments.clone(),
        communicators: communication.communicators.clone(),
        transfers: Cow::Borrowed(&communication.transfers),
        sized_calls: Cow::Borrowed(&communication.sized_calls),
        ..Layout::default()
    };
    (*gpus != Gpus::default() || **communication != Communication::default()).then(|| deflate(&pack(&layout)))
}

/// Decodes the bytes of [`super::Catalog::annex`].
pub fn decode_annex(section: Section, bytes: &[u8]) -> Result<(Gpus, Communication), Error> {
    let Layout { gpus, allotments, communicators, transfers, sized_calls, collective_bytes } =
        unpack(&section.inflate(bytes)?)?;
    let is_whole = transfers.iter().all(|it| (it.communicator as usize) < communicators.len());
    ensure(is_whole, "a message names no communicator")?;
    let summed = collective_bytes
        .into_iter()
        .map(|(name, (count, bytes))| (name, vec![SizedCall { count, bytes, ..SizedCall::default() }]));
    let sized_calls = sized_calls.into_owned().into_iter().chain(summed).collect();
    let communication = Communication { communicators, transfers: transfers.into(), sized_calls };
    Ok((Gpus { specs: gpus, allotments }, communication))
}
