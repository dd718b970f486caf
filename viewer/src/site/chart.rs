//! One track over commits: its runs, the band of its noise, and where it shifted, drifted or was renamed.

use std::ops::Range;

use leptos::prelude::*;
use warplens_present::{units, words};
use warplens_site::{Curve, Meaning, STEP_TRACK, Sample, TrackId, short_commit};
use warplens_verdict::{Difference, Per, Stretch};

use super::guest::Guest;
use super::{Page, parts};
use crate::ui::{card, move_focus, muted, percent};

/// A sparkline spans at least this share of its values, so that noise looks like noise.
const LEAST_SPARKLINE_SPAN: f64 = 0.2;
const MAX_EVENTS: usize = 12;

/// Maps times to heights from 0 at the bottom to 1 at the top.
#[derive(Clone, Copy)]
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    fn around(values: impl Iterator<Item = f64>, least_span: f64) -> Scale {
        let (low, high) = values.fold((f64::MAX, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        let (middle, half) = (f64::midpoint(low, high), (high - low).max(high * least_span.max(1e-6)) * 0.6);
        Scale { low: (middle - half).max(0.0), high: middle + half }
    }

    /// Widened until its ends and its middle are round numbers.
    fn rounded(self) -> Scale {
        let power = 10f64.powf(((self.high - self.low) / 2.0).log10().floor());
        let mut fitted = [1.0, 2.0, 3.0, 5.0, 10.0, 20.0].into_iter().map(|units| {
            let low = (self.low / power).floor() * power;
            Scale { low, high: low + 2.0 * units * power }
        });
        fitted.find(|scale| scale.high >= self.high).unwrap_or(self)
    }

    fn height(self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// As SVG's `points`, where y counts down from 0 to 100.
    fn points(self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, value)| format!("{x:.1},{:.1} ", 100.0 * (1.0 - self.height(value)))).collect()
    }

    /// Each value in the middle of a column that is 1 wide.
    fn line(self, values: impl Iterator<Item = f64>) -> String {
        self.points(values.enumerate().map(|(column, value)| (column as f64 + 0.5, value)))
    }
}

pub fn sparkline(values: &[f64]) -> Option<AnyView> {
    let points = Scale::around(values.iter().copied(), LEAST_SPARKLINE_SPAN).line(values.iter().copied());
    (values.len() > 1).then(|| {
        let view_box = format!("0 0 {} 100", values.len());
        view! {
            <svg class="sparkline" viewBox=view_box preserveAspectRatio="none" aria-hidden="true">
                <polyline points=points />
            </svg>
        }
        .into_any()
    })
}

pub fn change(curve: &Curve, change: f64) -> AnyView {
    view! { <strong class=tone(curve, change)>{units::percent_change(change)}</strong> }.into_any()
}

fn tone(curve: &Curve, change: f64) -> &'static str {
    if curve.is_worse(change) { "slower" } else { "faster" }
}

/// `run` is marked. If it is not of this branch, it gets a column after the last.
pub fn view(curve: &Curve, run: Option<&Guest>) -> AnyView {
    let (band, own) = (1.0 + curve.trend.band, run.and_then(|run| run.place(curve)));
    let measure = run.filter(|_| own.is_none()).and_then(|run| Some((&run.run.entry, run.measure(curve)?)));
    let guest = measure.map(|(entry, measure)| Sample {
        run: entry.id,
        commit: entry.commit.clone(),
        time: entry.time,
        method: 0,
        value: measure.1.into(),
        registers: None,
        former_title: None,
        differences: Vec::new(),
    });
    let marked = own.or(guest.as_ref().map(|_| curve.samples.len()));
    let tracks: Vec<TrackId> = curve.tracks.iter().copied().chain(measure.map(|(_, measure)| measure.0)).collect();
    let samples: Vec<&Sample> = curve.samples.iter().chain(&guest).collect();
    // A stretch's band stays at its first level, so that a drift is seen to leave it. The guest's is at the last.
    let mut levels: Vec<_> =
        curve.trend.stretches.iter().map(|stretch| (stretch.points.clone(), stretch.level)).collect();
    let last = curve.trend.stretches.last().filter(|_| guest.is_some());
    levels.extend(last.map(|last| (last.points.end..samples.len(), last.end_level())));
    let edges = levels.iter().flat_map(|(_, value)| [value * band, value / band]);
    let scale = Scale::around(samples.iter().map(|sample| sample.value).chain(edges), 0.0).rounded();

    let noise = |(columns, value): (Range<usize>, f64)| {
        let (left, right, top, bottom) = (columns.start as f64, columns.end as f64, value * band, value / band);
        let corners = scale.points([(left, top), (right, top), (right, bottom), (left, bottom)]);
        view! { <polygon class="band" points=corners /> }
    };
    let drift = |stretch: &Stretch| {
        let Range { start, end } = stretch.points;
        let ends = scale.points([(start as f64 + 0.5, stretch.level), (end as f64 - 0.5, stretch.end_level())]);
        Some(view! { <polyline class=format!("drift {}", tone(curve, stretch.drift?)) points=ends /> })
    };
    let pointed = RwSignal::new(None::<String>);
    let column = |(index, sample): (usize, &&Sample)| {
        let shift = curve
            .trend
            .stretches
            .iter()
            .find(|stretch| stretch.points.start == index)
            .and_then(|stretch| stretch.shift);
        let is_marked = marked == Some(index);
        let (label, mark) =
            (describe(curve, sample, is_marked), if sample.differences.is_empty() { "" } else { "other-setting" });
        let point = StoredValue::new(label.clone());
        view! {
            <a
                href=href(sample, tracks[index])
                aria-label=label
                aria-current=is_marked.then_some("true")
                tabindex=if index + 1 == samples.len() { 0 } else { -1 }
                class=format!("{} {mark}", shift.map_or(String::new(), |shift| format!("shift {}", tone(curve, shift))))
                on:pointerenter=move |_| pointed.set(Some(point.get_value()))
                on:focus=move |_| pointed.set(Some(point.get_value()))
            >
                <span style:bottom=percent(scale.height(sample.value))></span>
            </a>
        }
    };
    let tick = |share: f64| view! { <span>{shown(curve, scale.low + share * (scale.high - scale.low))}</span> };
    let end = |sample: &&Sample| {
        let label =
            format!("{} · {}", short_commit(&sample.commit), parts::date(sample.time)[..10].replace('-', "\u{2011}"));
        view! { <span>{label}</span> }
    };
    let overview = format!("{}. Choose a point to open its run.", units::plural(curve.samples.len() as u64, "commit"));
    let body = view! {
        <div class="history-chart" class:dense={samples.len() > 80}>
            <div class="ticks" aria-hidden="true">{[1.0, 0.5, 0.0].map(tick)}</div>
            <div class="plot">
                <svg viewBox=format!("0 0 {} 100", samples.len()) preserveAspectRatio="none" aria-hidden="true">
                    {levels.into_iter().map(noise).collect_view()}
                    {curve.trend.stretches.iter().map(drift).collect_view()}
                    <polyline points=scale.line(curve.samples.iter().map(|sample| sample.value)) />
                </svg>
                <div
                    class="points"
                    role="group"
                    aria-label="Commits"
                    on:keydown=|event| _ = move_focus(&event)
                    on:pointerleave=move |_| pointed.set(None)
                >
                    {samples.iter().enumerate().map(column).collect_view()}
                </div>
            </div>
            <div class="ends" aria-hidden="true">{samples.first().map(end)}{samples[1..].last().map(end)}</div>
        </div>
        <div class="readout">{move || pointed.get().map_or_else(|| muted(overview.clone()), IntoAny::into_any)}</div>
        {events(curve)}
    };
    let keys = view! {
        <span class="history-keys muted">
            {meaning(curve)}
            <span class="band-key">"noise " {units::percent(curve.trend.band)}</span>
            {marked.map(|_| view! { <span class="run-key">"this run"</span> })}
        </span>
    };
    card(title(curve), keys, body)
}

pub fn title(curve: &Curve) -> String {
    if curve.id == STEP_TRACK { "Median step".to_owned() } else { curve.track.title.clone() }
}

fn meaning(curve: &Curve) -> &'static str {
    match (&curve.meaning, curve.track.per) {
        (Some(Meaning::Metric { higher_is_better: true, .. }), _) => "higher is better",
        (Some(Meaning::Metric { .. }), _) => "lower is better",
        (Some(Meaning::Registers), _) => "registers per thread",
        (Some(Meaning::Whole), Per::Step) => "mean over the steady steps",
        (_, Per::Step) => "time per step",
        (Some(_), _) => "time in the run",
        (None, _) => "time per call",
    }
}

fn href(sample: &Sample, track: TrackId) -> String {
    let mut route = Page::Run(sample.run.to_string()).route();
    route.set("track", Some(track));
    route.fragment()
}

fn describe(curve: &Curve, sample: &Sample, is_marked: bool) -> String {
    let (commit, date) = (short_commit(&sample.commit), parts::date(sample.time));
    let setting =
        words::comparison::differences(&sample.differences).map_or(String::new(), |all| format!(", where {all}"));
    let registers = sample.registers.map_or(String::new(), |count| format!(" with {count} registers"));
    format!(
        "{commit}: {}{registers}, {date}{setting}{}",
        shown(curve, sample.value),
        if is_marked { " (this run)" } else { "" }
    )
}

/// The shifts, drifts, accepted slowdowns, other settings and renames in words, the latest first.
fn events(curve: &Curve) -> AnyView {
    let commit = |at: usize| {
        let sample = &curve.samples[at];
        view! { <a class="commit" href=href(sample, curve.tracks[at])>{short_commit(&sample.commit).to_owned()}</a> }
    };
    let mut events: Vec<(usize, AnyView)> = Vec::new();
    for Stretch { points, level, shift, drift } in &curve.trend.stretches {
        events.extend(shift.map(|shift| {
            let levels = format!(", from {} to {}.", shown(curve, level / (1.0 + shift)), shown(curve, *level));
            (
                points.start,
                view! { "Shifted by " {change(curve, shift)} " at " {commit(points.start)} {levels} }.into_any(),
            )
        }));
        events.extend(drift.map(|drift| {
            let (over, last) = (format!(" over {} commits, from ", points.len()), points.end - 1);
            (
                last,
                view! { "Drifted by " {change(curve, drift)} {over} {commit(points.start)} " to " {commit(last)} "." }
                    .into_any(),
            )
        }));
    }
    for (at, accepted) in curve.accepted.iter().rev() {
        events.push((*at, view! { {commit(*at)} " · " {words::acceptance(accepted)} }.into_any()));
    }
    for (at, sample) in curve.samples.iter().enumerate().rev() {
        // In a pool of runners, cards and nodes change all the time.
        let is_news = sample.differences.iter().any(|it| matches!(it, Difference::Named { .. }))
            || curve.trend.stretches.iter().any(|stretch| stretch.points.start == at);
        let setting = words::comparison::differences(&sample.differences).filter(|_| is_news);
        events.extend(setting.map(|all| (at, view! { "At " {commit(at)} ", " {all} "." }.into_any())));
        let before = at.checked_sub(1).and_then(|earlier| curve.samples[earlier].registers);
        let registers = before.zip(sample.registers).filter(|(before, now)| before != now);
        let registers = registers.map(|(before, now)| format!(", registers went from {before} to {now}."));
        events.extend(registers.map(|text| (at, view! { "At " {commit(at)} {text} }.into_any())));
        let renamed = |former: &String| {
            view! { "Renamed at " {commit(at)} ": it was " <code>{former.clone()}</code> "." }.into_any()
        };
        events.extend(sample.former_title.as_ref().map(|former| (at, renamed(former))));
    }
    // Shifts and drifts were added first, so the oldest renames are what a long list loses.
    events.truncate(MAX_EVENTS.max(2 * curve.trend.stretches.len()));
    events.sort_by_key(|&(at, _)| std::cmp::Reverse(at));
    let items: Vec<_> = events.into_iter().map(|(_, event)| view! { <li>{event}</li> }).collect();
    (!items.is_empty()).then(|| view! { <ul class="history-events">{items}</ul> }).into_any()
}

#[test]
fn ticks_are_round() {
    let Scale { low, high } = Scale { low: 5.37e6, high: 6.61e6 }.rounded();
    assert_eq!((low, high), (5.3e6, 7.3e6));
}

/// One of a curve's values, as people read it.
pub fn shown(curve: &Curve, value: f64) -> String {
    match &curve.meaning {
        Some(Meaning::Metric { unit, .. }) => units::quantity(value, unit),
        Some(Meaning::Registers) => units::rate(value),
        _ => units::duration(value),
    }
}
