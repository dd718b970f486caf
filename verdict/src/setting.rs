//! What a run's time depends on besides its code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use warplens_analysis::Summary;
use warplens_analysis::measure::Machine;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    machine: Machine,
    /// The driver, the profiler and the user's own context, by name.
    named: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Difference {
    Card,
    Node,
    Named { name: String, before: String, now: String },
}

impl Setting {
    pub fn of(summary: &Summary) -> Setting {
        let recorded = [("driver", &summary.run.drivers), ("profiler", &summary.run.tools)];
        let known = recorded.into_iter().filter(|(_, all)| !all.is_empty());
        let named = known.map(|(name, all)| (name.to_owned(), all.join(" and "))).chain(summary.context.clone());
        Setting { machine: summary.measures.machine, named: named.collect() }
    }

    /// What only one of them knows is no difference.
    pub fn differences_from(&self, earlier: &Setting) -> Vec<Difference> {
        let named = self.named.iter().filter_map(|(name, now)| {
            let before = earlier.named.get(name).filter(|before| *before != now)?;
            Some(Difference::Named { name: name.clone(), before: before.clone(), now: now.clone() })
        });
        let card = self.machine.has_other_cards(earlier.machine).then_some(Difference::Card);
        named.chain(card).chain(self.machine.has_other_nodes(earlier.machine).then_some(Difference::Node)).collect()
    }
}
