//! Waits for the GPU that are no blocking call: a thread polls, spins on memory, or sleeps until it is called back.
//!
//! All that shows is a silence that ends just after the last work in a queue does.

use itertools::Itertools;
use warplens_profile::Window;

use super::lanes::{Activity, Awaited, Call, Lanes, OUTSIDE, RETURN_NS, Work};
use crate::numbers::sample_deviation;

/// In a shorter one, some kernel often ends by chance.
const MIN_SILENCE_NS: u64 = 200_000;
/// The work must end within this last share of it.
const LAST_SHARE: f64 = 0.25;
/// From so many silences after the same kind of work, their scatter shows whether they follow it.
const MIN_REPEATS: usize = 5;
const CHANCE_FACTOR: f64 = 1.5;
/// A range with nothing in it is the host's own work, unless its name says otherwise or it follows the GPU this closely.
const SURE_FACTOR: f64 = 0.5;

/// A silence, the GPU work that ended just before it did, and how long before.
type Candidate = (Window, usize, f64);

/// `signs` are when the thread at `place` did anything but poll, by their start.
pub(super) fn waits(
    lanes: &Lanes,
    place: u8,
    signs: impl Iterator<Item = Window>,
    ranges: &[(i64, Activity)],
) -> Vec<Call> {
    let mut reached = None::<i64>;
    let silences = signs.filter_map(|sign| {
        let silence = reached.map(|reached| Window::new(reached, sign.start));
        reached = reached.max(Some(sign.end));
        silence.filter(|silence| silence.duration_ns() >= MIN_SILENCE_NS)
    });
    let awaited = |silence: Window| {
        let was_launched =
            |work: &Work| work.launch.is_none_or(|(thread, launch)| thread != place || launch.start <= silence.start);
        // A thread that spins on memory resumes when a kernel writes to it, a little before that ends.
        let at = lanes
            .work_before(silence.end.saturating_add(RETURN_NS), |work| !work.has_queue_behind && was_launched(work))?;
        let lag_ns = Window::new(lanes.work[at].window.end, silence.end).duration_ns() as f64;
        (lag_ns <= LAST_SHARE * silence.duration_ns() as f64)
            .then_some((lanes.work[at].activity, (silence, at, lag_ns)))
    };
    let is_named_work = |silence: Window| {
        let at = ranges.partition_point(|&(start, _)| start < silence.start);
        let [(start, range), (end, _), ..] = ranges[at..] else { return false };
        let name = lanes.activities[range as usize].1.to_lowercase();
        Window::new(start, end) == silence
            && range != OUTSIDE
            && !["wait", "sync", "block"].iter().any(|it| name.contains(it))
    };
    // A thread that waits resumes when the work ends. One that works on its own resumes when that is done.
    let follows_the_work = |((_, is_named), alike): &((Activity, bool), Vec<Candidate>)| {
        let (silences, lags): (Vec<f64>, Vec<f64>) = alike.iter().map(|it| (it.0.duration_ns() as f64, it.2)).unzip();
        let (is_telling, of_lags, of_silences) =
            (alike.len() >= MIN_REPEATS, sample_deviation(&lags), sample_deviation(&silences));
        if *is_named {
            is_telling && of_lags < SURE_FACTOR * of_silences
        } else {
            !is_telling || of_lags <= CHANCE_FACTOR * of_silences
        }
    };
    let waits = silences.filter_map(awaited).map(|(work, wait)| ((work, is_named_work(wait.0)), wait)).into_group_map();
    let waits = waits.into_iter().filter(follows_the_work).flat_map(|(_, alike)| alike);
    waits
        .map(|(window, at, _)| Call { window, waits_for: Awaited::Work { at: at as u32, is_inferred: true } })
        .collect()
}
