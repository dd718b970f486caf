use crate::numbers::{add, mean, median, median_of_others, median_of_sorted};
use crate::{OnRank, OverSteps, PerStep, RankShare, Row, Segments, Surge};

/// A row's time and calls in each step in which it has any.
#[derive(Clone, Default)]
pub(super) struct StepSums {
    /// Of the part that is being read.
    sums: Vec<StepSum>,
    /// Of the parts that have been read.
    ranks: Vec<RankMedians>,
    /// Summed over those parts. Its calls are kept even if they do not vary.
    over_steps: Option<Box<OverSteps>>,
    calls_vary: bool,
}

#[derive(Clone, Copy)]
struct StepSum {
    step: u32,
    calls: u32,
    ns: u64,
}

#[derive(Clone, Copy)]
struct RankMedians {
    rank: u32,
    ns: f64,
    calls: f64,
    frequency: f64,
    surge: Option<Surge>,
}

/// The steady steps of a run.
#[derive(Clone, Copy, Default)]
pub(super) struct StepCounts {
    pub ranks: usize,
    /// Of all ranks together.
    pub steps: u64,
}

impl StepSums {
    #[inline]
    pub fn add(&mut self, step: u32, ns: u64) {
        match self.sums.last_mut() {
            Some(last) if last.step == step => last.absorb(StepSum { step, calls: 1, ns }),
            _ => self.sums.push(StepSum { step, calls: 1, ns }),
        }
    }

    pub fn absorb(&mut self, other: &StepSums) {
        self.sums.extend(&other.sums);
        self.ranks.extend(&other.ranks);
        self.calls_vary |= other.calls_vary;
        if let Some(more) = &other.over_steps {
            let own = self.over_steps.get_or_insert_default();
            own.ns.add(&more.ns);
            more.calls.iter().for_each(|calls| own.calls.get_or_insert_default().add(calls));
            own.busiest = OnRank::busier(own.busiest.take(), more.busiest.clone());
        }
    }

    pub fn take_over_steps(&mut self, run: StepCounts) -> Option<Box<OverSteps>> {
        let (OverSteps { ns, calls, busiest }, each) = (*self.over_steps.take()?, 1.0 / run.ranks as f64);
        let calls = calls.filter(|_| self.calls_vary).map(|calls| calls.times(each));
        Some(Box::new(OverSteps { ns: ns.times(each), calls, busiest: busiest.filter(|_| run.ranks > 1) }))
    }

    /// Reduces the sums of a rank with `step_count` steps to their medians and segments.
    pub fn close_rank(&mut self, rank: u32, step_count: usize) {
        let mut sums = std::mem::take(&mut self.sums);
        sums.sort_by_key(|sum| sum.step);
        sums.dedup_by(|next, kept| (next.step == kept.step).then(|| kept.absorb(*next)).is_some());
        let segments =
            |figure: fn(&StepSum) -> f64| Segments::of(sums.iter().map(|sum| (sum.step, figure(sum))), step_count);
        let (ns, calls) = (segments(|sum| sum.ns as f64), Some(segments(|sum| sum.calls.into())));
        self.over_steps = Some(Box::new(OverSteps { busiest: Some(OnRank { rank, ns: ns.clone() }), ns, calls }));
        self.calls_vary = sums.len() < step_count || sums.iter().any(|sum| sum.calls != sums[0].calls);
        let surge = surge(&sums, step_count);
        let idle_steps = step_count.saturating_sub(sums.len());
        let mut over_steps = |figure: fn(&StepSum) -> u64| {
            median_of_sorted(step_count, |position| match position.checked_sub(idle_steps) {
                Some(position) => figure(sums.select_nth_unstable_by_key(position, figure).1) as f64,
                None => 0.0,
            })
        };
        let (ns, calls) = (over_steps(|sum| sum.ns), over_steps(|sum| sum.calls.into()));
        self.ranks.push(RankMedians {
            rank,
            ns,
            calls,
            surge,
            frequency: sums.len() as f64 / step_count.max(1) as f64,
        });
    }

    pub fn describe(&self, row: &Row, run: StepCounts) -> PerStep {
        let mean_of_ranks =
            |figure: fn(&RankMedians) -> f64| self.ranks.iter().map(figure).sum::<f64>() / run.ranks as f64;
        PerStep {
            steps: run.steps,
            frequency: mean(self.ranks.iter().map(|rank| rank.frequency)),
            ns: row.total_ns as f64 / run.steps as f64,
            calls: row.count as f64 / run.steps as f64,
            median_ns: mean_of_ranks(|rank| rank.ns),
            median_calls: mean_of_ranks(|rank| rank.calls),
            surge: self.ranks.iter().filter_map(|rank| rank.surge).max_by(|a, b| a.ns.total_cmp(&b.ns)),
            busiest: self.busiest(run.ranks),
        }
    }

    fn busiest(&self, rank_count: usize) -> Option<RankShare> {
        let top =
            self.ranks.iter().max_by(|a, b| a.ns.total_cmp(&b.ns)).filter(|top| rank_count > 1 && top.ns > 0.0)?;
        let mut times: Vec<f64> = self.ranks.iter().map(|rank| rank.ns).collect();
        times.resize(rank_count, 0.0);
        times.sort_unstable_by(f64::total_cmp);
        Some(RankShare { rank: top.rank, ns: top.ns, others_ns: median_of_others(&times, rank_count - 1) })
    }
}

/// Finds steps that stand out at an even pace. Noise stands out too, but not evenly. `sums` are in order of step.
fn surge(sums: &[StepSum], step_count: usize) -> Option<Surge> {
    // Up to half of the steps can be in a surge, so the lower quartile is what is usual.
    let mut times: Vec<u64> = sums.iter().map(|sum| sum.ns).collect();
    let quartile = (step_count / 4).checked_sub(step_count.saturating_sub(sums.len())).filter(|&at| at < times.len());
    let usual_ns = quartile.map_or(0.0, |at| *times.select_nth_unstable(at).1 as f64);
    let high: Vec<&StepSum> = sums.iter().filter(|sum| sum.ns as f64 > 1.25 * usual_ns).collect();
    let gaps = || high.windows(2).map(|pair| pair[1].step - pair[0].step);
    let every_steps = median(gaps().map(f64::from)) as u32;
    let (even_gaps, expected_gaps) = (
        gaps().filter(|&gap| gap == every_steps).count(),
        (step_count / every_steps.max(1) as usize).saturating_sub(1),
    );
    let is_even =
        even_gaps >= if usual_ns > 0.0 { 2 } else { 1 } && even_gaps * 10 >= 8 * expected_gaps.max(gaps().len());
    (every_steps > 1 && is_even)
        .then(|| Surge { every_steps, ns: median(high.iter().map(|sum| sum.ns as f64)) - usual_ns })
}

impl StepSum {
    fn absorb(&mut self, other: StepSum) {
        self.calls = self.calls.saturating_add(other.calls);
        add(&mut self.ns, other.ns);
    }
}
