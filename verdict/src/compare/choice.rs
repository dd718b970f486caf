//! Which of the given runs take part in a comparison, and with which of their loops.

use warplens_analysis::{Rules, Summary};

use super::design::Design;
use super::loops::{self, Partner, is_same_count};
use super::obstacles;
use super::sides::{Side, Sides};
use crate::{Caveat, Obstacle, Skipped};

pub(crate) struct Choice<'a> {
    /// The run, its repeats, then the baselines, each with the partner of each of the run's loops.
    pub members: Vec<(&'a Summary, Vec<Option<Partner>>)>,
    /// The place of the first baseline here, and among those that were given.
    pub reference: usize,
    pub given_reference: usize,
    pub obstacle: Option<Obstacle>,
    pub caveats: Vec<Caveat>,
    pub design: Design<'a>,
    /// The places of the recordings that were made in turns, each with that of its baseline.
    pub pairs: Vec<(usize, usize)>,
}

impl<'a> Choice<'a> {
    pub fn new(run: &'a Summary, repeats: &[&'a Summary], baselines: &[&'a Summary], design: Design<'a>) -> Choice<'a> {
        let member = |other: &'a Summary| (other, loops::partners(run, other));
        let own = (0..run.loops.len()).map(|place| Some(Partner { place, scale: Some(1.0) }));
        let mut members = vec![(run, own.collect())];
        let comparable = repeats.iter().filter(|repeat| obstacles::find(run, repeat).is_none());
        let alike: Vec<_> = comparable.map(|&it| member(it)).filter(|it| is_as_long(it, &members[0])).collect();
        members.extend(alike);

        let mut obstacles: Vec<Option<Obstacle>> = baselines.iter().map(|old| obstacles::find(run, old)).collect();
        let given_reference = obstacles.iter().position(Option::is_none).unwrap_or(0);
        let comparable = (0..baselines.len()).filter(|&at| obstacles[at].is_none() || at == given_reference);
        let mut earlier: Vec<_> = comparable.map(|at| member(baselines[at])).collect();
        let (count, base) = (earlier.len(), earlier[0].clone());
        // A far shorter one would cut the others down to its few steps.
        earlier.retain(|other| is_as_long(other, &base));
        let skipped = [(baselines.len() - count, Skipped::Incomparable), (count - earlier.len(), Skipped::OtherLoop)];
        let skipped = skipped.into_iter().filter(|&(count, _)| count > 0 && obstacles[given_reference].is_none());
        let caveats = skipped.map(|(count, why)| Caveat::SkippedBaselines { count: count as u32, why }).collect();

        let unclear = base.1.first().copied().flatten().filter(|partner| partner.scale.is_none());
        let unclear = unclear.map(|it| Obstacle::UnrelatedLoops {
            now: run.loops[0].steps.count,
            before: base.0.loops[it.place].steps.count,
        });
        let (reference, obstacle) = (members.len(), obstacles.swap_remove(given_reference).or(unclear));
        members.extend(earlier);
        let place =
            |wanted: &Summary, from: usize| (from..members.len()).find(|&at| std::ptr::eq(members[at].0, wanted));
        let turns = std::iter::once(&run).chain(repeats).zip(baselines).filter(|_| design.limit().is_some());
        let pairs = turns.filter_map(|(new, old)| place(new, 0).zip(place(old, reference))).collect();
        Choice { members, reference, given_reference, obstacle, caveats, design, pairs }
    }

    /// The run's loop at `place`, if all have a partner for it.
    pub fn of_loop(&self, place: usize, rules: &'a Rules) -> Option<Sides<'a>> {
        let side = |(summary, partners): &(&'a Summary, Vec<Option<Partner>>)| {
            let partner = (*partners.get(place)?)?;
            Some(Side::of_loop(summary, &summary.loops[partner.place], partner.scale?))
        };
        Some(self.sides(self.members.iter().map(side).collect::<Option<_>>()?, rules))
    }

    /// The runs as wholes, with times multiplied by `scale`.
    pub fn of_runs(&self, scale: f64, rules: &'a Rules) -> Sides<'a> {
        self.sides(self.members.iter().map(|(summary, _)| Side::of_run(summary, scale)).collect(), rules)
    }

    fn sides(&self, all: Vec<Side<'a>>, rules: &'a Rules) -> Sides<'a> {
        Sides { design: self.design, pairs: self.pairs.clone(), ..Sides::new(all, self.reference, rules) }
    }
}

/// Whether both have partners for the same loops, and about as much of the main one.
fn is_as_long(a: &(&Summary, Vec<Option<Partner>>), b: &(&Summary, Vec<Option<Partner>>)) -> bool {
    let lengths = |(summary, partners): &(&Summary, Vec<Option<Partner>>)| -> Vec<Option<f64>> {
        let length = |partner: Partner| Some(f64::from(summary.loops[partner.place].steps.count) / partner.scale?);
        partners.iter().map(|&partner| length(partner?)).collect()
    };
    let mut pairs = lengths(a).into_iter().zip(lengths(b)).enumerate();
    pairs.all(|(place, (a, b))| b.is_none() || a.zip(b).is_some_and(|(a, b)| place > 0 || is_same_count(a, b)))
}
