//! Tells whether two runs had the very same cards and nodes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use warplens_profile::stable_hash;

use crate::index::Outline;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// Of the GPUs or, where these are unknown, of the nodes.
    pub hardware: Option<Fingerprint>,
    pub nodes: Option<Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    hash: u64,
    /// See [`warplens_profile::Process::node_key`]. A GPU's own id needs none.
    #[serde(default)]
    key: Option<u32>,
}

impl Machine {
    pub(super) fn of(outlines: &[Outline]) -> Machine {
        let ranks = || outlines.iter().filter(|outline| outline.rank.is_some());
        let gpus = || ranks().flat_map(|it| it.gpus.iter().map(|gpu| (&it.process, &it.process.devices[gpu.index()])));
        let node_key = ranks().find_map(|rank| rank.process.node_key);
        let goes_by_node = gpus().any(|(process, gpu)| gpu.identity == process.identity_by_node(gpu.number));
        let known = |ids: Option<BTreeSet<u64>>, key| {
            ids.filter(|ids| !ids.is_empty()).map(|ids| Fingerprint { hash: stable_hash(&format!("{ids:?}")), key })
        };
        let nodes = known(ranks().map(|rank| rank.process.node.map(u64::from)).collect(), node_key);
        let cards = known(gpus().map(|(_, gpu)| gpu.identity).collect(), node_key.filter(|_| goes_by_node));
        Machine { hardware: cards.or(nodes), nodes }
    }

    pub fn has_other_hardware(self, other: Machine) -> bool {
        differ(self.hardware, other.hardware)
    }

    pub fn has_other_cards(self, other: Machine) -> bool {
        self.has_other_hardware(other) && self.hardware != self.nodes
    }

    pub fn has_other_nodes(self, other: Machine) -> bool {
        differ(self.nodes, other.nodes)
    }
}

/// Hashes with different keys say nothing.
fn differ(a: Option<Fingerprint>, b: Option<Fingerprint>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a.key == b.key && a.hash != b.hash)
}
