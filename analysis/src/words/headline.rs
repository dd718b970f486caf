use super::list;
use crate::compare::{Reason, Why};
use crate::names::clip;
use crate::units::{duration, percent, percent_change, plural};
use crate::{Cause, Caveat, Change, Gate, JudgedMetric, JudgedRow, Judgement, Per, RowKind, RowVerdict, Verdict};

/// How many rows a headline names for each direction.
const NAMED_ROWS: usize = 3;

impl Judgement {
    /// In plain text: what made the verdict or why there is none, then all that must not be missed.
    pub fn headline(&self) -> String {
        let mut sentences = match &self.reason {
            Reason::Obstacle(obstacle) => vec![obstacle.to_string()],
            Reason::Worded(text) => vec![text.clone()],
            Reason::Whole => self.by_whole(),
            Reason::Row(row) => self.rows.get(*row as usize).map_or(Vec::new(), |row| self.by_row(row)),
            Reason::Metric(_) => Vec::new(),
            Reason::NoChange => self.no_change(),
        };
        let has_moved = |judged: &&JudgedMetric| matches!(judged.verdict, RowVerdict::Regressed | RowVerdict::Improved);
        let moved = self.metrics.iter().filter(has_moved).filter(|_| self.verdict != Verdict::Incomparable);
        sentences.extend(moved.map(JudgedMetric::sentence));
        sentences.extend(self.alerts.iter().map(ToString::to_string));
        sentences.join(" ")
    }

    /// Sentences on the method, and on the limits of this comparison.
    pub fn notes(&self) -> Vec<String> {
        let applies = |caveat: &&Caveat| **caveat != Caveat::OneBaseline || self.verdict != Verdict::Incomparable;
        self.caveats.iter().filter(applies).map(ToString::to_string).collect()
    }

    pub fn sentences(&self, causes: &[Cause]) -> Vec<String> {
        causes.iter().map(|cause| cause.sentence(self.per)).collect()
    }

    /// What the figures are.
    pub fn method(&self) -> String {
        let mut against = plural(self.baselines.into(), "baseline");
        if self.repeats > 0 {
            against += &format!(". This side is the median of {} recordings", self.repeats.saturating_add(1));
        }
        match (self.per, &self.step_name) {
            (Per::Step, Some(step)) => {
                format!("Means over each steady {}, without rare outliers, against {against}.", clip(step, 80))
            }
            (Per::Call, _) => format!("Medians over calls, against {against}."),
            _ => format!("Totals over the run, without any start-up, against {against}."),
        }
    }

    /// Says what a gate that passed could not have seen, if noise is wider than its `limit`.
    pub fn blind_spot(&self, limit: f64) -> Option<String> {
        let figures = self.totals().filter(|(_, change)| change.band > limit);
        let unseen: Vec<String> =
            figures.map(|(title, change)| format!("{} in {title}", percent(change.band))).collect();
        (self.gate(limit) == Gate::Passes && self.accepted.is_none() && !unseen.is_empty()).then(|| {
            format!(
                "The gate is {}, but a change under {} cannot be told from noise.",
                percent(limit),
                unseen.join(" or ")
            )
        })
    }

    /// What [`Judgement::whole`] is the time of.
    pub fn whole_title(&self) -> &'static str {
        if self.per == Per::Run { "Run time" } else { "Time per step" }
    }

    /// The whole and the GPU's work, as a sentence names them.
    fn totals(&self) -> impl Iterator<Item = (String, Change)> {
        let whole = self.whole.filter(|_| self.has_clock).map(|whole| (self.whole_title().to_lowercase(), whole));
        whole.into_iter().chain(self.gpu().map(|gpu| ("GPU work".to_owned(), gpu)))
    }

    fn by_whole(&self) -> Vec<String> {
        let Some(whole) = self.whole else { return Vec::new() };
        let lead = match self.per {
            Per::Run => format!("The run is {} {}.", how_much(whole), figures(whole, "")),
            per => format!("{}{} {}.", how_much(whole), per.suffix(), figures(whole, "")),
        };
        [lead].into_iter().chain(self.movers(None)).collect()
    }

    fn by_row(&self, row: &JudgedRow) -> Vec<String> {
        let (change, per) = (row.change, self.per.suffix());
        let on_rank = row.causes.iter().find_map(|cause| match cause.0 {
            Why::BusiestRank { rank } => Some(format!(" on rank {rank}")),
            _ => None,
        });
        let name = if row.kind == RowKind::Gpu { "GPU work" } else { &row.title };
        let lead = match change.ratio() {
            Some(_) => {
                format!(
                    "{name} is {}{} {}.",
                    how_much(change),
                    on_rank.unwrap_or_else(|| mostly_in(row)),
                    figures(change, per)
                )
            }
            None => {
                let net = row.causes.iter().find_map(|cause| match cause.0 {
                    Why::Replaces { growth } => {
                        Some(format!(", or {} after what other kernels gained", percent_change(growth)))
                    }
                    _ => None,
                });
                let (what, ns) =
                    change.ns.map_or(("is gone, and took", change.baseline_ns), |ns| ("is new, and takes", Some(ns)));
                format!("{name} {what} {}{per}{}.", duration(ns.unwrap_or(0.0)), net.unwrap_or_default())
            }
        };
        let whole = self.whole.filter(|_| self.has_clock).map(|whole| {
            format!("{} ({}) is within its noise of {}.", self.whole_title(), signed(whole), percent(whole.band))
        });
        [lead].into_iter().chain(self.movers(Some(row))).chain(whole).collect()
    }

    fn no_change(&self) -> Vec<String> {
        let parts =
            self.totals().map(|(title, change)| format!("{title} {} (noise {})", signed(change), percent(change.band)));
        let movers: Vec<String> = self.movers(None).collect();
        let lead = if movers.is_empty() { "No change beyond noise" } else { "No change overall" };
        [format!("{lead}: {}.", parts.collect::<Vec<String>>().join(", "))].into_iter().chain(movers).collect()
    }

    /// The highlighted rows but `named`, in a sentence for each direction.
    fn movers(&self, named: Option<&JudgedRow>) -> impl Iterator<Item = String> {
        let mut rows = self.highlights();
        rows.retain(|&row| !matches!(row.kind, RowKind::Gpu | RowKind::Mpi | RowKind::Api) && Some(row) != named);
        let directions = if self.verdict == Verdict::Improved { [false, true] } else { [true, false] };
        directions.into_iter().filter_map(move |slower| {
            let moved: Vec<&&JudgedRow> = rows.iter().filter(|row| (row.change.added_ns() > 0.0) == slower).collect();
            let mut names: Vec<String> = moved.iter().take(NAMED_ROWS).map(|row| mention(row)).collect();
            names.extend((moved.len() > NAMED_ROWS).then(|| format!("{} more", moved.len() - NAMED_ROWS)));
            (!names.is_empty()).then(|| format!("{}: {}.", if slower { "Slower" } else { "Faster" }, list(names)))
        })
    }
}

/// `s_weno:702 (+12.4%)`, `compute_z (+30.0%, mostly in pow)`
fn mention(row: &JudgedRow) -> String {
    let how = match row.change.verdict {
        RowVerdict::Added => "new".to_owned(),
        RowVerdict::Removed => "gone".to_owned(),
        _ => signed(row.change),
    };
    format!("{} ({how}{})", clip(&row.title, 60), mostly_in(row))
}

fn mostly_in(row: &JudgedRow) -> String {
    let callee = row.causes.iter().find_map(|cause| match &cause.0 {
        Why::MostlyIn { function } => Some(format!(", mostly in {function}")),
        _ => None,
    });
    callee.unwrap_or_default()
}

fn signed(change: Change) -> String {
    percent_change(change.ratio().unwrap_or(0.0))
}

/// `12.4% slower`
fn how_much(change: Change) -> String {
    let direction = if change.added_ns() > 0.0 { "slower" } else { "faster" };
    format!("{} {direction}", signed(change).trim_start_matches(['+', '-']))
}

/// `(8.10 ms to 9.10 ms per step, noise 3%)`
fn figures(change: Change, per: &str) -> String {
    let [before, now] = [change.baseline_ns, change.ns].map(|ns| duration(ns.unwrap_or(0.0)));
    format!("({before} to {now}{per}, noise {})", percent(change.noise()))
}
