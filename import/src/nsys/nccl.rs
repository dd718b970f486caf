//! What NCCL and RCCL attach to their ranges. An export has it if it was made with `--include-json`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;
use warplens_profile::{Group, Part, Profile, SizedCall, Window};

use super::export::{Export, GlobalId};
use super::nvtx::{self, COLUMNS, Declarations, TABLE};

#[derive(Deserialize)]
struct Payload {
    /// Older versions have none.
    #[serde(rename = "NCCL communicator ID")]
    communicator: Option<serde_json::Number>,
    #[serde(rename = "Message size [bytes]")]
    bytes: Option<u64>,
    /// In the calls that make or end a communicator.
    #[serde(rename = "No. of ranks")]
    ranks: Option<u32>,
}

pub fn read(export: &Export, declarations: &Declarations, profile: &mut Profile) -> Result<()> {
    if !declarations.has_domain("NCCL") || !export.database.has_column(TABLE, "jsonText") {
        return Ok(());
    }
    let mut of_processes: BTreeMap<u64, Vec<(String, Window, Payload)>> = BTreeMap::new();
    export.database.select(TABLE, &COLUMNS).and(&["jsonText"]).only("jsonText IS NOT NULL").rows(|row| {
        let payload = serde_json::from_str(&row.text(COLUMNS.len()).unwrap_or_default()).ok();
        if let Some((payload, start)) = payload.zip(row.int(0)) {
            let (name, window) = (nvtx::text(row, &export.strings), Window::new(start, row.int(1).unwrap_or(start)));
            of_processes.entry(GlobalId::new(row.int(3)).pid).or_default().push((name.into_owned(), window, payload));
        }
        Ok(())
    })?;
    for part in &mut profile.parts {
        add(of_processes.remove(&part.process.pid).unwrap_or_default(), part);
    }
    Ok(())
}

fn add(calls: Vec<(String, Window, Payload)>, part: &mut Part) {
    let id = |payload: &Payload| payload.communicator.as_ref().map(ToString::to_string);
    let mut sizes: BTreeMap<Option<String>, BTreeSet<u32>> = BTreeMap::new();
    calls.iter().for_each(|(.., payload)| sizes.entry(id(payload)).or_default().extend(payload.ranks));
    part.process.world_size = sizes.values().flatten().copied().max();
    for (name, window, payload) in calls {
        let Some(bytes) = payload.bytes else { continue };
        let group = match Vec::from_iter(&sizes[&id(&payload)])[..] {
            [&ranks] => Group::Of(ranks),
            [] if sizes.len() == 1 => Group::All,
            _ => Group::Unknown,
        };
        let call = SizedCall { window, is_kernel: false, count: 1, bytes, group };
        Arc::make_mut(&mut part.communication).sized_calls.entry(name).or_default().push(call);
    }
}
