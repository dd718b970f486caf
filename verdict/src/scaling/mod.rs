//! How a program's speed grows with its GPUs or ranks, and whether it grows as it did before.

mod sizes;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use warplens_analysis::flow::{PathKind, PathRow};
use warplens_analysis::thresholds::MAX_UNEXPLAINED;
use warplens_analysis::{Rules, Summary, stored};

use self::sizes::AtSize;
pub use self::sizes::NotAStudy;
use crate::{Gate, Verdict};

/// Noise that excuses the loss of this share of an efficiency leaves the verdict open.
const WILD_LOSS: f64 = 0.15;
/// With a load balance below this, the busiest GPU of a process is named.
const UNEVEN_GPUS: f64 = 0.9;
const STUDY_VERSION: u32 = 2;
const MAX_LOSSES: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// The programs and the GPUs' models.
    #[serde(default)]
    pub subject: Vec<String>,
    pub is_weak: bool,
    /// Otherwise times are for the whole run.
    pub has_steps: bool,
    /// Smallest first.
    pub points: Vec<Point>,
    /// At [`Study::point_of_losses`]. Most time first.
    pub losses: Vec<LostTime>,
    /// Indexes the points, if the losses are not those of the largest size.
    #[serde(default)]
    losses_at: Option<usize>,
    /// `None` without baselines.
    pub verdict: Option<Verdict>,
    /// The point that the verdict is about, and the row whose loss there grew most or, for a gain, shrank most.
    pub decisive: Option<(usize, Option<LostTime>)>,
    /// Sizes that only the baselines have.
    pub missing_sizes: Vec<u32>,
    /// At the largest size, where one process has several GPUs and their work is uneven.
    pub busiest_gpu: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub ranks: u32,
    pub gpus: u32,
    pub step_ns: f64,
    /// Against the smallest size.
    pub speed_up: f64,
    pub efficiency: f64,
    /// Load balance, communication and computation, whose product is the efficiency.
    pub factors: Option<[f64; 3]>,
    pub baseline_step_ns: Option<f64>,
    pub baseline_efficiency: Option<f64>,
    /// The change of efficiency that noise explains.
    pub noise: f64,
}

/// What a row of the critical path takes beyond its share under perfect scaling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostTime {
    pub name: String,
    pub title: String,
    pub kind: PathKind,
    pub rank: Option<u32>,
    pub ns: f64,
    pub lost_ns: f64,
    pub baseline_lost_ns: Option<f64>,
}

/// The efficiency of one size against a smaller one. Each is its size and its time.
pub fn efficiency(smallest: (u32, f64), point: (u32, f64), is_weak: bool) -> f64 {
    smallest.1 / point.1.max(1.0) * ideal(smallest.0, point.0, is_weak)
}

/// On a site, a case is a study of weak scaling if the user has `said` so or, without a setting, if its name does.
pub fn is_weak(case: &str, said: Option<bool>) -> bool {
    said.unwrap_or_else(|| case.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("weak")))
}

/// The share of its time that a larger size would take under perfect scaling.
fn ideal(smallest: u32, size: u32, is_weak: bool) -> f64 {
    if is_weak { 1.0 } else { f64::from(smallest) / f64::from(size.max(1)) }
}

impl Study {
    /// Of several runs of one size, the median time counts.
    pub fn of(runs: &[&Summary], baselines: &[&Summary], is_weak: bool) -> Result<Study, NotAStudy> {
        Study::with_usual_times(runs, baselines, &[], is_weak)
    }

    /// Where each baseline stands for several: `usual_ns` has the median time of those, for each number of ranks.
    pub fn with_usual_times(
        runs: &[&Summary],
        baselines: &[&Summary],
        usual_ns: &[(u32, f64)],
        is_weak: bool,
    ) -> Result<Study, NotAStudy> {
        let has_steps = sizes::have_one_step(runs) && sizes::have_one_step(baselines);
        let (now, mut before) = (sizes::by_size(runs, has_steps)?, sizes::by_size(baselines, has_steps)?);
        for old in before.iter_mut().filter(|_| has_steps) {
            old.ns = usual_ns.iter().find(|usual| usual.0 == old.run.run.rank_count).map_or(old.ns, |it| it.1);
        }
        let (Some(smallest), [_, .., largest]) = (now.first(), &now[..]) else {
            return Err(NotAStudy::OneSize(now.first().map_or(0, |only| only.size), now.iter().any(AtSize::has_gpus)));
        };
        let is_alike = before.first().is_some_and(|old| old.is_like(smallest));
        let old = |size: u32| before.iter().find(|old| old.size == size && is_alike);
        let point = |own: &AtSize<'_>| {
            let of = |smallest: &AtSize<'_>, own: &AtSize<'_>| {
                efficiency((smallest.size, smallest.ns), (own.size, own.ns), is_weak)
            };
            let baseline = old(smallest.size).zip(old(own.size));
            let squares =
                [Some((smallest, own)), baseline].into_iter().flatten().map(|(a, b)| a.noise.powi(2) + b.noise.powi(2));
            let baseline_efficiency = baseline.map(|(smallest, own)| of(smallest, own));
            let factors = smallest.shares().zip(own.shares()).map(|(first, own_shares)| {
                let [balance, communication] = [0, 1].map(|at| own_shares[at] / first[at]);
                [balance, communication, of(smallest, own) / balance / communication]
            });
            let has_cause = baseline.is_some_and(|(_, old)| own.has_other_work_than(old));
            // As in a comparison, a row that has clearly changed narrows the band.
            let least_noise = if has_cause { Rules::default().host_floor } else { MAX_UNEXPLAINED };
            Point {
                ranks: own.run.run.rank_count,
                gpus: own.run.run.gpu_count,
                step_ns: own.ns,
                speed_up: of(smallest, own) * f64::from(own.size) / f64::from(smallest.size),
                efficiency: of(smallest, own),
                factors,
                baseline_step_ns: old(own.size).map(|old| old.ns),
                baseline_efficiency,
                noise: least_noise.max(squares.sum::<f64>().sqrt()) * baseline_efficiency.unwrap_or(0.0),
            }
        };
        let points: Vec<Point> = now.iter().map(point).collect();
        let losses_at = |own: &AtSize<'_>| losses((smallest, own), old(smallest.size).zip(old(own.size)), is_weak);

        let changes = || (1..points.len()).filter_map(|at| Some((at, points[at].change()?)));
        let beyond_noise = |sign: f64| {
            changes()
                .filter(|&(at, change)| change * sign > points[at].noise)
                .max_by(|a, b| (a.1 * sign).total_cmp(&(b.1 * sign)))
        };
        let wild = changes().rfind(|&(at, change)| -change > WILD_LOSS * (points[at].efficiency - change));
        let (verdict, decisive) = match (beyond_noise(-1.0), beyond_noise(1.0), changes().next_back()) {
            (Some((at, _)), ..) => (Verdict::Regressed, Some(at)),
            _ if wild.is_some() => (Verdict::Incomparable, wild.map(|(at, _)| at)),
            (None, Some((at, _)), _) => (Verdict::Improved, Some(at)),
            (None, None, Some((at, _))) => (Verdict::Unchanged, Some(at)),
            (None, None, None) => (Verdict::Incomparable, None),
        };
        let added_ns = |loss: &LostTime| loss.lost_ns - loss.baseline_lost_ns.unwrap_or(0.0);
        let reason = |at: usize| {
            let (own, before) = ((smallest, &now[at]), old(smallest.size).zip(old(now[at].size))?);
            // A gain is what the baseline loses against the run.
            let (worse, better) = match verdict {
                Verdict::Regressed => (own, before),
                Verdict::Improved => (before, own),
                _ => return None,
            };
            let most =
                losses(worse, Some(better), is_weak).into_iter().max_by(|a, b| added_ns(a).total_cmp(&added_ns(b)));
            most.filter(|loss| added_ns(loss) > 0.0)
        };
        let regressed_at = decisive.filter(|_| verdict == Verdict::Regressed);
        let decisive = decisive.map(|at| (at, reason(at)));
        let missing_sizes =
            before.iter().map(|old| old.size).filter(|&size| now.iter().all(|own| own.size != size)).collect();
        let losses = losses_at(regressed_at.map_or(largest, |at| &now[at])).into_iter().take(MAX_LOSSES).collect();
        Ok(Study {
            subject: [&largest.run.run.programs[..], &largest.run.run.gpus].concat(),
            is_weak,
            has_steps,
            losses,
            losses_at: regressed_at,
            verdict: (!before.is_empty()).then_some(verdict),
            decisive,
            missing_sizes,
            busiest_gpu: largest.run.flow.gpu_balance.filter(|it| it.0 < UNEVEN_GPUS).map(|it| it.1),
            points,
        })
    }

    /// `limit` is a difference of efficiencies: 0.05 is five points.
    pub fn gate(&self, limit: f64) -> Gate {
        let lost =
            self.decisive.as_ref().and_then(|(at, _)| self.points.get(*at)?.change()).map_or(0.0, |change| -change);
        match self.verdict {
            None | Some(Verdict::Incomparable) => Gate::CannotTell,
            Some(Verdict::Regressed) if lost > limit => Gate::Fails,
            Some(_) if !self.missing_sizes.is_empty() || self.unjudged().next().is_some() => Gate::CannotTell,
            Some(_) => Gate::Passes,
        }
    }

    /// The size that regressed, or else the largest.
    pub fn point_of_losses(&self) -> Option<&Point> {
        self.losses_at.map_or(self.points.last(), |at| self.points.get(at))
    }

    /// The points that the baselines lack.
    pub fn unjudged(&self) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(|point| self.decisive.is_some() && point.baseline_efficiency.is_none())
    }

    /// MessagePack, as a page stores it.
    pub fn encode(&self) -> Vec<u8> {
        stored::encode(STUDY_VERSION, self)
    }

    pub fn decode(bytes: &[u8]) -> Option<Study> {
        stored::decode(bytes, STUDY_VERSION, crate::upgrade::study).filter(|study: &Study| study.points.len() > 1)
    }
}

impl Point {
    /// Its GPUs or, without any, its ranks.
    pub fn size(&self) -> u32 {
        if self.gpus > 0 { self.gpus } else { self.ranks }
    }

    fn change(&self) -> Option<f64> {
        Some(self.efficiency - self.baseline_efficiency?)
    }
}

type Pair<'a> = (&'a AtSize<'a>, &'a AtSize<'a>);

/// Each pair is the smallest size and a larger one.
fn losses(now: Pair<'_>, before: Option<Pair<'_>>, is_weak: bool) -> Vec<LostTime> {
    let lost_ns = |(smallest, own): Pair<'_>, row: &PathRow| {
        Some(own.on_path(row)? - smallest.on_path(row)? * ideal(smallest.size, own.size, is_weak))
    };
    let loss = |row: &PathRow| {
        let (name, title) = (row.name.clone(), row.title.clone());
        let baseline_lost_ns = before.and_then(|before| lost_ns(before, row));
        Some(LostTime {
            name,
            title,
            kind: row.kind,
            rank: row.rank.filter(|_| now.1.run.run.rank_count > 1 && row.kind != PathKind::Mpi),
            ns: now.1.on_path(row)?,
            lost_ns: lost_ns(now, row)?,
            baseline_lost_ns,
        })
    };
    let rows = now.1.run.flow.path.iter().flat_map(|path| &path.rows).take(4 * MAX_LOSSES);
    rows.filter_map(loss).sorted_by(|a, b| b.lost_ns.total_cmp(&a.lost_ns)).collect()
}
