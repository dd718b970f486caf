use warplens_verdict::{Caveat, Obstacle, Role, Skipped};

use crate::units::{bytes, count, duration, percent, percent_change, plural, rate_of};

const RECORD_AGAIN: &str = "Record it again, and let the program and the profiler finish.";

pub fn obstacle(obstacle: &Obstacle) -> String {
    let same_case = "Compare it with a baseline that ran the same way.";
    match obstacle {
        Obstacle::NothingToTime(role) => format!(
            "{} has nothing to time: no GPU work, ranges, MPI calls or CPU samples. Record some of these.",
            subject(*role)
        ),
        Obstacle::CutOff(role) => {
            format!("{}'s trace is cut off, so work is missing from it. {RECORD_AGAIN}", subject(*role))
        }
        Obstacle::Dropped(role) => format!(
            "{}'s profiler warned that it dropped events, and no launch calls show how many. Record the CUDA calls too, or for a shorter time.",
            subject(*role)
        ),
        Obstacle::EndedEarly(role) => format!(
            "{} ended before it reached the other side's loop. Check that the program ran to its end.",
            subject(*role)
        ),
        Obstacle::SlowExtraSteps { change } => format!(
            "The steps beyond the baseline's last are slower, and make the loop {} longer. Run both for as many steps.",
            percent(*change)
        ),
        Obstacle::SlowRest { now_ns, before_ns } => format!(
            "The work between and after the loops takes {} against {}. To tell the code from a slow disk, give three baselines.",
            duration(*now_ns),
            duration(*before_ns)
        ),
        Obstacle::SlowRange { title, change } => format!(
            "{title} is {} slower than in any baseline, and the rest is not, though noise could explain the whole. To tell, record more often, as warplens measure does.",
            percent(*change)
        ),
        Obstacle::BusyMachine => {
            "The machine was busy, and the program's CPU time leaves too much unexplained: it may also sleep or \
            communicate more. Record on a quieter machine, or both sides in turns with warplens measure."
                .to_owned()
        }
        Obstacle::RepeatsDiffer => {
            "Most recordings of this run are unlike the one that was judged. Record them alike.".to_owned()
        }
        Obstacle::UnusualStepCount { now, before } => format!(
            "The run has {}, and this case has always had about {}. If that is intended, accept it.",
            plural((*now).into(), "step"),
            count((*before).into())
        ),
        Obstacle::LostRecords { role, lost, all } => format!(
            "{} has lost {} of its {} records, as when a trace is cut off or a buffer fills. {RECORD_AGAIN}",
            subject(*role),
            count(*lost),
            count(*all)
        ),
        Obstacle::GpuModels { now, before } => {
            format!("The GPUs differ: {} against {}. {same_case}", now.join(", "), before.join(", "))
        }
        Obstacle::GpuCounts { now, before } => {
            format!("The GPU counts differ: {} against {before}. {same_case}", plural((*now).into(), "GPU"))
        }
        Obstacle::RankCounts { now, before } => {
            format!("The rank counts differ: {} against {before}. {same_case}", plural((*now).into(), "rank"))
        }
        Obstacle::WorkingRanks { now, before } => format!(
            "GPU work is on {} against {before}. Check that every rank got a GPU and was traced.",
            plural((*now).into(), "rank")
        ),
        Obstacle::NoKernels(role) => {
            format!(
                "{} has no kernels, and the other side has. Check that it offloads, and that kernels are traced.",
                subject(*role)
            )
        }
        Obstacle::OnlyCompiled(role) => format!("{} was only compiled, so no time can be compared.", subject(*role)),
        Obstacle::OnlyCounters(role) => format!(
            "{} has only counter results, whose times are unlike a trace's. Compare counters with counters.",
            subject(*role)
        ),
        Obstacle::LostMetric { name } => {
            format!(
                "The baseline gates on {name}, which this run lacks or gives in another unit or direction. Pass it with the same unit and direction, or accept the change."
            )
        }
        Obstacle::Profilers => {
            "The profilers differ, and one side does not say which GPU it ran on. Record both with one.".to_owned()
        }
        Obstacle::UnrelatedLoops { now, before } => format!(
            "The main loops differ, with {} rounds against {}, so it is unclear whether a step or the run's \
             length changed. Put a range around the step, or run both equally long.",
            count((*now).into()),
            count((*before).into())
        ),
        Obstacle::WildNoise { on_gpu: false, change, band } if change > band => format!(
            "The loop lasts {} longer on its slowest rank, or with what comes between its steps, though the mean step does not. See the ranks and the phases.",
            percent(*change)
        ),
        Obstacle::WildNoise { on_gpu, change, band } => format!(
            "{} by {}, which is too much to pass, though noise of {} could explain it. To tell, give more baselines, or record more often, as warplens measure does.",
            if *on_gpu { "GPU work changed" } else { "The time changed" },
            percent_change(*change),
            percent(*band)
        ),
    }
}

pub fn caveat(caveat: &Caveat) -> String {
    let against = |now: &f64, before: &f64| format!("{} against {}", duration(*now), duration(*before));
    match caveat {
        Caveat::OtherCard { shift } => format!(
            "It ran on another card, where all kernels changed by about {}. That is not counted.",
            percent_change(*shift)
        ),
        Caveat::TooLargeForCard { shift } => {
            format!("It ran on another card, but {} is more than cards of one model differ by.", percent_change(*shift))
        }
        Caveat::OtherHardware => {
            "It ran on another card or node than the baselines, so the thresholds are wider.".to_owned()
        }
        Caveat::BusyMachine { now, before } => format!(
            "This run waited for a CPU for {} of its time, and the baseline for {}.",
            percent(*now),
            percent(*before)
        ),
        Caveat::MetricsDecide => "The clock is too noisy to tell, so the gating metrics decide.".to_owned(),
        Caveat::NoiseOfPairs { count } => {
            format!("The noise is that of {} of runs on the site.", plural((*count).into(), "earlier pair"))
        }
        Caveat::Unprofiled { since, commit } => format!(
            "Commits before this one were never profiled, so any of them may be the cause. To find it, run: warplens bisect {since} {commit} --build BUILD --record RECORD"
        ),
        Caveat::BeyondAccepted { pr } => format!(
            "This goes beyond the slowdown that was accepted{}. If that is intended, accept it again.",
            super::after(" in pull request ", &pr.map(|pr| pr.to_string()))
        ),
        Caveat::SlowStartUp { now_ns, before_ns } => {
            format!("Start-up is much slower, {}, which the verdict leaves out.", against(now_ns, before_ns))
        }
        Caveat::SlowWarmUp { now_ns, before_ns } => {
            format!("The warm-up is much slower, {}, which the verdict leaves out.", against(now_ns, before_ns))
        }
        Caveat::Doubt(why) => obstacle(why),
        Caveat::NewPhase { title, ns } => {
            format!("It has a loop that the baseline lacks: {title}, of {}.", duration(*ns))
        }
        Caveat::Ignored { titles, count } => {
            let more = count.saturating_sub(titles.len() as u64);
            let names = titles.iter().cloned().chain((more > 0).then(|| format!("{more} more")));
            format!("The rules ignore {}.", super::list(names.collect()))
        }
        Caveat::StepCounts { phase, now, before } => format!(
            "{} has {} against {}{}.",
            phase.as_deref().unwrap_or("The run"),
            plural((*now).into(), "step"),
            count((*before).into()),
            if now < before { ", so it may have ended early" } else { ", and only the time of one is judged" }
        ),
        Caveat::PhaseGone { title } => format!("{title} no longer runs, so the run may have ended early."),
        Caveat::MoreDeviceMemory { now, before } => {
            format!("Device memory peaks at {} against {}.", bytes(*now), bytes(*before))
        }
        Caveat::LostLaunches { role, lost, all } => format!(
            "{} has no kernel record for {} of {} launch calls, so its GPU times are too low.",
            subject(*role),
            count(*lost),
            count(*all)
        ),
        Caveat::DamagedEvents { role, events } => {
            format!("{} lacks {} that the trace had damaged.", subject(*role), plural(*events, "event"))
        }
        Caveat::UnfinishedSteps { role, steps } => format!(
            "{} lacks the GPU work of {} at the end, as when a trace is cut off. Only the earlier steps count.",
            subject(*role),
            plural((*steps).into(), "step")
        ),
        Caveat::SkippedBaselines { count, why } => format!(
            "Skipped {} {}.",
            plural((*count).into(), "baseline"),
            match why {
                Skipped::Incomparable => "with other GPUs, other ranks or lost records",
                Skipped::OtherLoop => "whose loops differ in kind or length",
            }
        ),
        Caveat::NoCommonLoop => "The two sides have no main loop in common, so times are for the whole run.".to_owned(),
        Caveat::OtherStep { baseline_steps } => format!(
            "One step of this run is as much work as {} of the baseline, whose times are scaled to match.",
            rate_of(*baseline_steps, "step")
        ),
        Caveat::OneBaseline => {
            "With only one baseline, noise is assumed and not measured. Give three to five.".to_owned()
        }
        Caveat::OlderTables => {
            "A baseline has only the tables of an older release, so the scatter of its rows is unknown.".to_owned()
        }
        Caveat::OutsideTotal => {
            "The total of GPU work leaves out copies to and from the host, and communication kernels.".to_owned()
        }
        Caveat::SkippedRepeats { count } => {
            format!(
                "Skipped {} with other loops or steps, other hardware or lost records.",
                plural((*count).into(), "repeat")
            )
        }
        Caveat::UnjudgedMetric { name } => format!("The gate cannot see {name} yet: no baseline has it."),
        Caveat::BaseShifted { change } => format!(
            "The latest baseline sets the level, and its time is {} from that of the one before it.",
            percent_change(*change)
        ),
        Caveat::OtherBase { commit } => format!("The base commit has no run, so the baselines end at {commit}."),
        Caveat::OtherBranch { wanted, taken } => {
            format!("The base branch {wanted} has no run of this case, so the baselines are from {taken}.")
        }
        Caveat::NewHardware => {
            "This case has only run on other hardware. If the change is intended, accept it or name a new case."
                .to_owned()
        }
        Caveat::Worded(text) => text.clone(),
    }
}

fn subject(role: Role) -> &'static str {
    match role {
        Role::Run => "This run",
        Role::Baseline => "The baseline",
    }
}
