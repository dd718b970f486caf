//! A typical step of each run: aligned, and on two timelines with one scale.

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{StepBounds, Summary, names};
use warplens_present::units;
use warplens_profile::Window;
use warplens_verdict::{Alignment, EventPair, Per, same_step};

use super::{Baseline, aligned};
use crate::events::{Unavailable, rank_within};
use crate::report::OpenReport;
use crate::report::tables::SCOPES;
use crate::router::Router;
use crate::run::Run;
use crate::timeline::{Timeline, TimelineState, padded};
use crate::ui::{Choice, Loading, card, load, muted, sentence, switch};

const RANK_KEY: &str = "pair-rank";
const TITLES: [&str; 2] = ["Baseline", "This run"];
/// A selected event takes at least this share of a timeline.
const LEAST_SHARE: u64 = 40;

/// The baseline, then the run.
type Both = [(Run, Arc<Summary>); 2];

pub fn view(baseline: Loading<Baseline>) -> AnyView {
    let report = OpenReport::get();
    let is_by_step = report.comparison.as_ref().is_some_and(|it| it.per == Per::Step && !it.is_compiled_only());
    let once_loaded = move || {
        let own = report.summary.get().filter(|_| is_by_step)?.ok()?;
        Some(match baseline.get()? {
            Ok(Baseline { run, summary }) => untrack(|| cards([(run, summary), (report.run.clone(), own)])),
            Err(error) => card("A typical step of each", (), muted(sentence(&error))),
        })
    };
    once_loaded.into_any()
}

fn cards(both: Both) -> AnyView {
    let (router, [(_, before), (_, after)]) = (Router::get(), both.clone());
    let shared = (0..after.loops.len().min(SCOPES.len())).filter(|&place| same_step(&after, &before, place).is_some());
    let places: Vec<usize> = shared.collect();
    let Some(&main) = places.first() else { return ().into_any() };
    let choice = |&at: &usize| Choice { title: names::clip(&after.loops[at].steps.name, 24), value: SCOPES[at] };
    let choices = places.iter().map(choice).collect();
    let place = router
        .memo(move |route| places.iter().copied().find(|&at| route.get("scope") == Some(SCOPES[at])).unwrap_or(main));
    let phases = switch("Phase", choices, Signal::derive(move || SCOPES[place.get()]), |route, scope| {
        aligned::reset(route);
        route.set("scope", Some(scope));
    });

    // The others only wait for a late rank.
    let late = after.ranks.iter().find(|row| row.late).map(|row| row.rank);
    let usual = late.or(after.ranks.iter().map(|row| row.rank).min()).unwrap_or(0);
    let rank = router.memo(move |route| route.parsed(RANK_KEY).unwrap_or(usual));
    let choose_rank = move |event| {
        router.push(|route| {
            aligned::reset(route);
            route.set(RANK_KEY, event_target_value(&event).parse::<u32>().ok());
        })
    };
    let ranks = after.ranks.iter().map(|row| row.rank).max().filter(|_| after.ranks.len() > 1).map(|highest| {
        view! { <label>"Rank " <input class="field" type="number" min="0" max=highest prop:value=rank on:change=choose_rank /></label> }
    });

    let (selected, stored) = (RwSignal::new(None), StoredValue::new(both.clone()));
    let chart = move || {
        let renames = OpenReport::get().comparison.as_ref().map(|it| it.renames()).unwrap_or_default();
        let alignment = load(align(stored.get_value(), place.get(), rank.get(), renames));
        move || match alignment.get() {
            Some(Ok(alignment)) => untrack(|| aligned::view(alignment, selected)),
            Some(Err(error)) => muted(sentence(&error)),
            None => view! { <p class="loading" role="status">"Loading…"</p> }.into_any(),
        }
    };
    let timelines = move || {
        let steps = same_step(&after, &before, place.get())?.map(|bounds| bounds.window);
        let rank = rank.get();
        Some(untrack(|| timelines(both.clone().map(|(run, _)| run), steps, rank, selected)))
    };
    (card("Aligned step", view! { <div class="toolbar aligned-tools">{phases}{ranks}</div> }, chart), timelines)
        .into_any()
}

async fn align(
    both: Both,
    place: usize,
    rank: u32,
    renames: HashMap<String, String>,
) -> Result<Arc<Alignment>, String> {
    let [(old_run, old_summary), (new_run, new_summary)] = &both;
    let [old, new] = same_step(new_summary, old_summary, place).ok_or("the baseline lacks this loop")?;
    let read = async |run: &Run, bounds: &StepBounds<'_>| {
        let profile = rank_within(run, rank, padded(bounds.window, 1.0)).await.map_err(|error| match error {
            Unavailable::TooMany => "the step has too many events to align in the browser".to_owned(),
            error => error.to_string(),
        })?;
        let is_kept = run.head.excerpt.is_none_or(|kept| kept.contains(bounds.window));
        let advice = "this report does not keep the whole step of both runs: raise --max-size";
        is_kept.then(|| profile.into_lazy_parts()).ok_or(advice.to_owned())
    };
    let after = read(new_run, &new).await?;
    let before = read(old_run, &old).await.map_err(|error| format!("in the baseline, {error}"))?;
    let alignment = Alignment::of([&before, &after], [old, new], &renames);
    let is_of_both = !before.is_empty() && !after.is_empty() && !alignment.pairs.is_empty();
    is_of_both
        .then(|| Arc::new(alignment))
        .ok_or(format!("rank {rank} has no ranges, MPI calls or GPU work in this step of both runs"))
}

fn timelines(runs: [Run; 2], steps: [Window; 2], rank: u32, selected: RwSignal<Option<EventPair>>) -> AnyView {
    let zoomed = [RwSignal::new(None), RwSignal::new(None)];
    let scale = move || if zoomed[0].get() == zoomed[1].get() { "On one scale" } else { "Zoomed to different scales" };
    let longer_ns = steps[0].duration_ns().max(steps[1].duration_ns());
    let one = |(side, run): (usize, Run)| {
        let step = steps[side];
        let whole = Window::new(step.start, step.start.saturating_add_unsigned(longer_ns));
        let state = Memo::new(move |_| {
            let Some(pair) = selected.get() else { return TimelineState::of_rank(padded(whole, 0.01), rank) };
            let longest_ns = pair.windows[0].duration_ns().max(pair.windows[1].duration_ns());
            let ns = longer_ns.min(longest_ns.saturating_mul(LEAST_SHARE));
            let event = pair.events[side].as_ref().map(|it| it.event);
            let start = event.map_or(step.start.saturating_add(pair.windows[side].start), |it| it.window.start);
            let start = start.saturating_sub_unsigned(ns.saturating_sub(longest_ns) / 2);
            let around = Window::new(start, start.saturating_add_unsigned(ns));
            let window =
                if ns == longer_ns && whole.contains(event.map_or(whole, |it| it.window)) { whole } else { around };
            TimelineState::of_rank(padded(window, 0.01), rank).selecting(event)
        });
        Effect::new(move || state.with(|_| zoomed[side].set(None)));
        let on_change = Callback::new(move |(now, _): (TimelineState, _)| {
            zoomed[side].set(now.span_ns().filter(|&ns| Some(ns) != state.read_untracked().span_ns()))
        });
        view! {
            <div class="typical-step" role="group" aria-label=TITLES[side]>
                <h3>{TITLES[side]} " " {muted(units::duration(step.duration_ns() as f64))}</h3>
                <Timeline run state on_change compact=true />
            </div>
        }
    };
    let body = runs.into_iter().enumerate().map(one).collect_view();
    card("A typical step of each", view! { <span class="muted">{scale}</span> }, body)
}
