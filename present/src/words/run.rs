//! What a run is, and how it was cut into steps.

use warplens_analysis::{Note, Occasional, StepSource, Steps};
use warplens_profile::{Alignment, RankSource};

use crate::units::{count, duration, plural};

pub fn note(note: &Note) -> String {
    let source = |source: &RankSource| match source {
        RankSource::Trace => "the trace",
        RankSource::Launcher => "the launcher",
        RankSource::Path => "file or folder names",
        RankSource::Order => "the order of the processes and inputs",
    };
    match note {
        Note::RanksFrom(all) => {
            format!("Rank numbers come from {}.", all.iter().map(source).collect::<Vec<_>>().join(" and "))
        }
        Note::Aligned(alignment) => String::from(match alignment {
            Alignment::SameClock => "Ranks share one clock.",
            Alignment::WallClock => "Ranks are aligned by wall clock, so only as well as their machines' clocks agree.",
            Alignment::Collectives => "Ranks are aligned on the ends of matching collectives.",
            Alignment::Unaligned => {
                "Some ranks could not be aligned, so the timeline puts their first events side by side."
            }
        }),
        Note::SharedGpus { ranks, gpus } => format!(
            "{} share {}, so a rank's kernel times and idle time include the turns of others.",
            plural(*ranks, "rank"),
            plural(*gpus, "GPU")
        ),
        Note::MissingRanks { recorded, all } => {
            format!(
                "The trace has {recorded} of the run's {all} ranks. Waits may be for the others, and a later rank may be among them."
            )
        }
        Note::MeanOverGpus => {
            "For a process with several GPUs, compute, copy and idle time are means over them.".to_owned()
        }
        Note::TooDeep { ranges, limit } => {
            format!("Ranges nested over {limit} deep are in the ranges table but not in the tree ({}).", count(*ranges))
        }
        Note::Worded(text) => text.clone(),
    }
}

pub fn occasional(cost: &Occasional) -> String {
    format!("Every {} steps, {} adds {}.", cost.every_steps, cost.title, duration(cost.ns))
}

/// Says what the step is and what was left out.
pub fn steps(steps: &Steps) -> String {
    let what = match steps.source {
        StepSource::Range => format!("The step is {}", steps.name),
        StepSource::Period => "The step is one round of the calls that repeat".to_owned(),
    };
    let left_out = match steps.warm_up {
        0 => "none".to_owned(),
        1 => "the first".to_owned(),
        several => format!("the first {several}"),
    };
    let start_up = match steps.start_up_ns {
        0 => String::new(),
        ns => format!(", after {} of start-up", duration(ns as f64)),
    };
    let count = plural(steps.count.into(), "step");
    let sentence = format!("{what}: {count}, with {left_out} left out as warm-up{start_up}.");
    [Some(sentence), unfinished(steps)].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn unfinished(own: &Steps) -> Option<String> {
    let steps = plural(own.unfinished.into(), "step");
    (own.unfinished > 0)
        .then(|| format!("GPU work is missing from {steps} at the end, left out too, as when a trace is cut off."))
}
