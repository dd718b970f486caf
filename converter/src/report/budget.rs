//! Cuts a run's timeline down until its `.wlp` file fits a size.

use std::borrow::Cow;

use anyhow::Result;
use warplens_analysis::{Loop, Steps, Summary};
use warplens_present::units;
use warplens_profile::Window;
use warplens_profile::wlp::{self, EncodedPart, EncodedSummary, Timeline};

use crate::Run;

/// Events are not spread evenly, so a stretch that should fit may not. Each try aims this much lower.
const MARGIN: f64 = 0.9;
const TRIES: usize = 8;

/// A `.wlp` file with every table, and as many events as there was room for.
pub struct Fitted<'a> {
    pub wlp: Cow<'a, [u8]>,
    /// Says what is left of the timeline, if it was cut.
    pub kept: Option<String>,
}

/// The whole run if it fits in `max_bytes`, else a stretch around its typical step.
pub fn fit(run: &Run, max_bytes: usize) -> Result<Fitted<'_>> {
    let wlp = run.wlp()?;
    if wlp.len() <= max_bytes {
        return Ok(Fitted { wlp, kept: None });
    }
    let guess_ns =
        run.summary.run.extent.unwrap_or_default().duration_ns() as f64 * max_bytes as f64 / wlp.len() as f64;
    shrink(run, &wlp, max_bytes, stretch(&run.summary, (guess_ns * MARGIN) as i64))
}

/// The typical step of each loop between its neighbours, which is all that a comparison shows of a baseline's events.
pub fn typical_step(run: &Run, max_bytes: usize) -> Result<Fitted<'_>> {
    let with_neighbours = |Loop { steps, .. }: &Loop| {
        let ns = steps.typical.duration_ns() as i64;
        steps.typical.shifted(ns.saturating_neg()).hull(steps.typical.shifted(ns))
    };
    match run.summary.loops.iter().map(with_neighbours).reduce(Window::hull) {
        Some(window) => shrink(run, &run.wlp()?, max_bytes, (window, "the timeline of its typical steps".to_owned())),
        None => fit(run, max_bytes),
    }
}

/// `wanted` is the stretch to try first, and what to call it.
fn shrink<'a>(run: &Run, whole: &[u8], max_bytes: usize, mut wanted: (Window, String)) -> Result<Fitted<'a>> {
    let file = wlp::File::open(whole)?;
    let figures = EncodedSummary { headline: file.head.headline.clone(), summary: file.summary()? };
    let assemble = |timeline: Timeline<'_>| wlp::assemble(timeline, &file.head.diagnostics, &figures);
    let tables = assemble(Timeline::None);
    if file.has_all_events() && tables.len() < max_bytes {
        let profile = run.profile()?;
        for _ in 0..TRIES {
            let (window, kept) = wanted;
            let wlp = assemble(Timeline::Excerpt(&EncodedPart::all(&profile.excerpt(window)), window));
            if wlp.len() <= max_bytes {
                return Ok(Fitted { wlp: wlp.into(), kept: Some(kept) });
            }
            let room = (max_bytes - tables.len()) as f64 / (wlp.len() - tables.len()) as f64;
            wanted = stretch(&run.summary, (window.duration_ns() as f64 * room * MARGIN) as i64);
        }
    }
    Ok(Fitted { wlp: tables.into(), kept: Some("none of the timeline".to_owned()) })
}

/// At most `duration_ns` of the run, and what to call it. Whole steps where at least one fits.
fn stretch(summary: &Summary, duration_ns: i64) -> (Window, String) {
    let extent = summary.run.extent.unwrap_or_default();
    let (bounds, centre) = summary.steps().map_or((extent, extent), |steps| (steps.steady, steps.typical));
    let window = around(centre, duration_ns, bounds);
    summary.steps().and_then(|steps| whole_steps(steps, window)).unwrap_or_else(|| {
        let [kept, of] = [window, extent].map(|window| units::duration(window.duration_ns() as f64));
        (window, format!("the timeline of {kept} out of {of}"))
    })
}

fn around(centre: Window, duration_ns: i64, bounds: Window) -> Window {
    let start = centre.start.saturating_add((centre.duration_ns() as i64).saturating_sub(duration_ns) / 2);
    let start = start.min(bounds.end.saturating_sub(duration_ns)).max(bounds.start);
    Window::new(start, start.saturating_add(duration_ns).min(bounds.end))
}

/// `window` narrowed to the edges of steps. The typical step stays in it, because findings point there.
fn whole_steps(steps: &Steps, window: Window) -> Option<(Window, String)> {
    let mut inside = steps.times.iter().filter(|time| window.contains(time.window));
    let first = inside.next()?;
    let last = inside.next_back().unwrap_or(first);
    let narrowed = first.window.hull(last.window);
    let [from, to] = [u64::from(first.first) + 1, u64::from(last.first) + u64::from(last.count)].map(units::count);
    let name = format!("the timeline of steps {from} to {to} out of {}", units::count(steps.count.into()));
    narrowed.contains(steps.typical).then_some((narrowed, name))
}
