//! A run as analysis leaves it, and how that stands in a `.wlp` file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use warplens_profile::wlp::Figures;
use warplens_profile::{Diagnostics, GpuSpec};

use crate::compare::Repeats;
use crate::flow::Flow;
use crate::measure::Measures;
use crate::source::Sources;
use crate::tuning::{Counters, Occupancy};
use crate::{Caveat, Extra, Metric, Observation, Role, RowId, Rules, Summary, compat};

/// Goes up when a figure changes its meaning or method. New fields need only a default.
pub const SUMMARY_VERSION: u32 = 2;

/// Everything that is known about a run without reading its events.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    pub summary: Summary,
    pub facts: Facts,
    /// What the import skipped or repaired.
    pub diagnostics: Diagnostics,
}

/// What is known of a run beyond its [`Summary`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Facts {
    /// What is worth a look, most time at stake first.
    pub observations: Vec<Observation>,
    /// The thresholds that were set when the run was converted, if any.
    pub rules: Option<Rules>,
    /// The user's own figures.
    pub metrics: Vec<Metric>,
    pub sources: Sources,
    /// The GPU, if all are alike and the trace describes them.
    pub gpu: Option<GpuSpec>,
    /// By row of `kernels`.
    pub occupancy: BTreeMap<RowId, Occupancy>,
    pub counters: Option<Counters>,
    pub flow: Flow,
    /// Only in a headline, which lacks their rows.
    pub(crate) extras: Vec<Extra>,
    /// `None` if only the summary is known.
    pub(crate) measures: Option<Measures>,
    #[serde(skip)]
    pub(crate) is_current: bool,
    #[serde(skip)]
    pub(crate) repeats: Repeats,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tables in the .wlp file cannot be read: upgrade warplens, or convert the trace again")]
pub struct UnreadableSummary;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored<S, F> {
    pub version: u32,
    pub summary: S,
    pub facts: Option<F>,
}

impl Analysis {
    pub fn new(summary: Summary, facts: Facts, diagnostics: Diagnostics) -> Analysis {
        Analysis { summary, facts, diagnostics }
    }

    /// Decodes either of the [`Figures`]: the headline is an analysis too, cut down to what the first screen shows.
    pub fn decode(bytes: &[u8], diagnostics: &Diagnostics) -> Result<Analysis, UnreadableSummary> {
        let Stored { version, summary, facts } = Stored::decode(bytes)?;
        let facts = facts.map(|facts| Facts { is_current: version == SUMMARY_VERSION, ..facts });
        let facts = facts.unwrap_or_else(|| compat::facts_of(&summary));
        Ok(Analysis { summary, facts, diagnostics: diagnostics.clone() })
    }
}

impl Facts {
    /// Whether this release would compute the same figures.
    pub fn is_current(&self) -> bool {
        self.is_current
    }

    /// The thresholds that apply to the run: `given` if any of them was set, else those that it was stored with.
    pub fn rules_or<'a>(&'a self, given: &'a Rules) -> &'a Rules {
        self.rules.as_ref().filter(|_| *given == Rules::default()).unwrap_or(given)
    }

    /// What a `.wlp` file stores of the run that these facts and `summary` are of.
    pub fn to_figures(&self, summary: &Summary) -> Figures {
        let (observations, metrics) = (self.observations.clone(), self.metrics.clone());
        let extras = Extra::ALL.into_iter().filter(|&extra| self.has(extra)).collect();
        let for_headline = Facts { observations, metrics, extras, is_current: self.is_current, ..Facts::default() };
        Figures { headline: encode(&summary.headline(), Some(&for_headline)), summary: encode(summary, Some(self)) }
    }

    /// Set if kernels were launched of which the trace has no record.
    pub fn lost_launches(&self) -> Option<Caveat> {
        self.lost_launches_of(Role::Run)
    }

    pub(crate) fn lost_launches_of(&self, role: Role) -> Option<Caveat> {
        // A few are lost where a recording begins and ends.
        let launches = Some(self.measures.as_ref()?.launches).filter(|launches| launches.lost_share() > 0.01)?;
        Some(Caveat::LostLaunches { role, lost: launches.lost, all: launches.all })
    }
}

impl Stored<Summary, Facts> {
    pub fn decode(bytes: &[u8]) -> Result<Self, UnreadableSummary> {
        let stored: Self = crate::unpack::from_slice(bytes).ok_or(UnreadableSummary)?;
        let mut nodes = stored.summary.icicle.iter().enumerate();
        let is_tree = nodes.all(|(index, node)| node.parent.is_none_or(|parent| (parent as usize) < index));
        is_tree.then_some(stored).ok_or(UnreadableSummary)
    }
}

pub(crate) fn encode(summary: &Summary, facts: Option<&Facts>) -> Vec<u8> {
    // Older tables that only got a metric or their sources must not pass for new ones.
    let version = SUMMARY_VERSION - u32::from(facts.is_some_and(|facts| !facts.is_current));
    rmp_serde::to_vec_named(&Stored { version, summary, facts }).expect("a summary is plain data")
}
