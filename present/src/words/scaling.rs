use warplens_verdict::scaling::{NotAStudy, Point, Study, efficiency};
use warplens_verdict::{Gate, Verdict};

use super::list;
use crate::units::{duration, percent, percent_change, plural};

/// `8 ranks: efficiency 57% → 26%, lost in DIAGNOSTICS on rank 0.`
pub fn headline(study: &Study) -> String {
    let (Some(smallest), Some(largest)) = (study.points.first(), study.points.last()) else { return String::new() };
    let place = |rank: Option<u32>| rank.map_or(String::new(), |rank| format!(" on rank {rank}"));
    let decisive = study.decisive.as_ref().and_then(|(at, loss)| Some((study.points.get(*at)?, loss)));
    let mut sentences = vec![match (study.verdict, decisive) {
        (Some(verdict), Some((point, loss))) => {
            let change = format!(
                "{}: efficiency {} → {}",
                size(point),
                percent(point.baseline_efficiency.unwrap_or(0.0)),
                percent(point.efficiency)
            );
            match loss {
                Some(loss) if verdict == Verdict::Improved => {
                    format!("{change}, since less is lost in {}{}.", loss.title, place(loss.rank))
                }
                Some(loss) => format!("{change}, lost in {}{}.", loss.title, place(loss.rank)),
                None if verdict == Verdict::Unchanged => format!("It scales as before, within noise. {change}."),
                None if verdict == Verdict::Incomparable => format!(
                    "{change}, but noise is {:.0} points, so this may or may not be real. Record on a quieter machine, or more steps.",
                    100.0 * point.noise
                ),
                None => format!("{change}."),
            }
        }
        (Some(_), None) => format!(
            "The baselines cannot be compared: they need {} and another of these sizes, of the same program on the same GPU model.",
            size(smallest)
        ),
        (None, _) => {
            let most = study.losses.first().filter(|loss| loss.lost_ns > 0.02 * largest.step_ns);
            let most = most.map(|loss| {
                format!(" Most is lost in {}{}: {}.", loss.title, place(loss.rank), duration(loss.lost_ns))
            });
            format!(
                "{}: {} efficiency against {}.{}",
                size(largest),
                percent(largest.efficiency),
                size(smallest),
                most.unwrap_or_default()
            )
        }
    }];
    // Efficiency is a ratio, so it also moves when the smallest size does.
    let growth = |point: &Point| Some(point.step_ns / point.baseline_step_ns? - 1.0);
    if let Some((first, own)) =
        growth(smallest).filter(|growth| growth.abs() > 0.05).zip(decisive.and_then(|it| growth(it.0)))
    {
        sentences.push(format!(
            "The time itself changed by {} there, and by {} on {}.",
            percent_change(own),
            percent_change(first),
            size(smallest)
        ));
    }
    sentences.extend(study.busiest_gpu.map(|gpu| format!("On {}, GPU {gpu} has the most work.", size(largest))));
    let unjudged: Vec<String> = study.unjudged().map(size).collect();
    sentences.extend((!unjudged.is_empty()).then(|| format!("There is no baseline for {}.", list(unjudged))));
    if !study.missing_sizes.is_empty() {
        sentences.push(format!(
            "Only the baselines have size {}, so nothing is known of how it scales now.",
            list(study.missing_sizes.iter().map(u32::to_string).collect())
        ));
    }
    sentences.join(" ")
}

/// The heading of the table of losses, if there are any.
pub fn losses_title(study: &Study) -> Option<String> {
    let point = study.point_of_losses().filter(|_| !study.losses.is_empty())?;
    Some(format!("Where {} lose time against perfect scaling", size(point)))
}

/// What the figures are.
pub fn method(study: &Study) -> String {
    let kind = if study.is_weak {
        "Weak scaling: the problem grows with the size"
    } else {
        "Strong scaling: every size solves the same problem"
    };
    let times = if study.has_steps {
        ""
    } else {
        " The runs have no step in common, so times are for the whole run, which must then do the same work at each size."
    };
    format!(
        "{kind}.{times} The efficiency is the product of the three after it, each against the smallest size: 100% loses \
         nothing. Communication is the time in which even the busiest rank or GPU is not computing."
    )
}

/// Says what a gate that passed could not have seen, if noise is wider than its `limit`.
pub fn blind_spot(study: &Study, limit: f64) -> Option<String> {
    let noisiest = study.points.iter().skip(1).max_by(|a, b| a.noise.total_cmp(&b.noise))?;
    (study.gate(limit) == Gate::Passes && noisiest.noise > limit).then(|| {
        format!(
            "Noise keeps the gate from seeing a loss of less than {:.1} points on {}.",
            100.0 * noisiest.noise,
            size(noisiest)
        )
    })
}

/// `8 GPUs`
pub fn size(point: &Point) -> String {
    plural(point.size().into(), if point.gpus > 0 { "GPU" } else { "rank" })
}

/// One line on runs of which only the times are known. Each is its ranks, its time and its baseline's.
pub fn describe_times(mut runs: Vec<(u32, f64, Option<f64>)>, is_weak: bool) -> Option<String> {
    runs.sort_by_key(|run| run.0);
    let (&(first, first_ns, first_before), larger) = runs.split_first().filter(|(_, larger)| !larger.is_empty())?;
    let describe = |&(ranks, ns, before): &(u32, f64, Option<f64>)| {
        let before = first_before
            .zip(before)
            .map(|(first_ns, ns)| format!("{} → ", percent(efficiency((first, first_ns), (ranks, ns), is_weak))));
        format!(
            "{ranks} ranks {}{}",
            before.unwrap_or_default(),
            percent(efficiency((first, first_ns), (ranks, ns), is_weak))
        )
    };
    let (kind, each) =
        (if is_weak { "Weak" } else { "Strong" }, larger.iter().map(describe).collect::<Vec<_>>().join(", "));
    Some(format!("{kind} scaling efficiency against {}: {each}.", plural(first.into(), "rank")))
}

pub fn refusal(why: &NotAStudy) -> String {
    match why {
        NotAStudy::OneSize(size, on_gpus) => format!(
            "scaling needs runs of at least two sizes, but all are on {}: give each run as one file or folder",
            plural((*size).into(), if *on_gpus { "GPU" } else { "rank" })
        ),
        NotAStudy::OtherProgram(a, b) => {
            format!(
                "two of the runs are of different programs: most kernels or ranges differ between size {a} and size {b}"
            )
        }
        NotAStudy::OtherGpus(a, b) => format!("the runs are on different hardware: {a} against {b}"),
        NotAStudy::NothingToTime(size) => format!("the run of size {size} has no timeline to take its time from"),
        NotAStudy::MissingRanks(recorded, all) => {
            format!("one run has only {recorded} of its {all} ranks: record all, and give them as one folder")
        }
        NotAStudy::CutOff(size) => format!("the trace of size {size} is cut off: record it again"),
    }
}
