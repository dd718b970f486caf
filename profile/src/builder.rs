use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::{Diagnostics, PartBuilder, Profile};

/// Collects the events of a trace, in any order.
#[derive(Default)]
pub struct ProfileBuilder {
    processes: BTreeMap<u64, PartBuilder>,
    pub diagnostics: Diagnostics,
}

impl ProfileBuilder {
    /// The builder for a process, made on first use.
    #[inline]
    pub fn process(&mut self, pid: u64) -> &mut PartBuilder {
        self.processes.entry(pid).or_insert_with(|| PartBuilder::new(pid))
    }

    /// The processes so far, by ascending id.
    pub fn processes(&mut self) -> impl Iterator<Item = &mut PartBuilder> {
        self.processes.values_mut()
    }

    /// Adds what another builder collected, so that pieces of a trace can be read in parallel.
    pub fn absorb(&mut self, other: ProfileBuilder) {
        self.diagnostics.absorb(&other.diagnostics);
        for (pid, part) in other.processes {
            self.process(pid).absorb(part);
        }
    }

    /// Orders the events, and drops every process and string that no event refers to.
    pub fn finish(self) -> Profile {
        let Self { processes, mut diagnostics } = self;
        processes.values().for_each(|part| part.report_repairs(&mut diagnostics));
        let parts = processes.into_par_iter().map(|(_, part)| part.finish());
        let parts =
            parts.filter(|part| !(part.tracks.is_empty() && part.counters.is_empty() && part.totals.is_empty()));
        Profile { parts: parts.collect(), diagnostics }
    }
}
