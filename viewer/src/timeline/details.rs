//! The panel about the selected event.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{RowRef, Summary, names};
use warplens_present::link::Tab;
use warplens_present::units;

use super::axis::exact;
use super::controller::Controller;
use super::describe::Described;
use super::selection::Selection;
use super::state::clear_stretch;
use crate::events::Relation;
use crate::router::Router;
use crate::ui::{Icon, facts, muted, swatch};
use crate::{color, review};

const NAMED_LINKS: usize = 4;
const RELATIONS: [(&str, Relation); 3] =
    [("Sends to", Relation::SendsTo), ("Receives from", Relation::ReceivesFrom), ("Waits for", Relation::WaitsFor)];
const HINT: &str =
    "Scroll to zoom · Drag to pan · Click an event for details · Drag on the axis to select a time · ? for keys";

pub fn view(timeline: Controller, summary: Signal<Option<Arc<Summary>>>) -> AnyView {
    let router = Router::get();
    let panel = move |Selection { subject, is_on_gpu, linked, linked_count, ranges, partners, .. }| {
        let span = subject.event.span;
        let mut figures = vec![
            ("Duration", units::duration(span.duration_ns() as f64)),
            ("Start", exact(span.start.saturating_sub(timeline.origin))),
        ];
        let launch = linked.first().filter(|_| is_on_gpu).map(|launch: &Described| launch.event.span.start);
        figures
            .extend(launch.map(|launch| ("After launch", units::duration(span.start.saturating_sub(launch) as f64))));
        figures.extend(subject.facts.iter().cloned());
        if !timeline.compact {
            review::offer(&subject.title, &[&[("On", subject.owner.clone())], &figures[..]].concat());
        }

        let unnamed =
            linked_count.checked_sub(NAMED_LINKS + 1).map(|more| format!("and {} more", units::count(more as u64 + 1)));
        let linked = trail(
            timeline,
            if is_on_gpu { "Launched by" } else { "Launches" },
            &linked[..linked.len().min(NAMED_LINKS)],
            unnamed,
        );
        let messages = RELATIONS.map(|(title, wanted)| {
            let on_rank = |other: &Described| {
                let rank = timeline.rank_of(other.event.track.part).unwrap_or(0);
                let mut placed = other.clone();
                placed.title = format!("{} on rank {rank}", other.title);
                placed
            };
            trail(
                timeline,
                title,
                &partners.iter().filter(|it| it.1 == wanted).map(|it| on_rank(&it.0)).collect::<Vec<_>>(),
                None,
            )
        });
        let stack = subject.stack.iter().map(|frame| view! { <li>{frame.clone()}</li> }).collect::<Vec<_>>();
        let full_name =
            (subject.name != subject.title).then(|| view! { <p class="raw-name">{subject.name.clone()}</p> });
        let (described, clear) = (subject.clone(), move |_| timeline.deselect());
        view! {
            <section class="timeline-details" aria-label="Selected event" tabindex="0">
                <div class="head">
                    <h3>{swatch(color::of(&subject.name))}{names::clip(&subject.title, 300)}</h3>
                    {muted(format!("{} on {}", subject.kind, subject.owner))}
                    {move || summary.read().as_ref().and_then(|summary| row_link(router, &described, summary))}
                    <button class="button small" on:click=move |_| timeline.zoom_to_selection()>"Zoom to it"</button>
                    <button class="button quiet clear" aria-label="Clear the selection" on:click=clear>
                        {Icon::Close.view()}
                    </button>
                </div>
                {facts(figures)}
                <div class="trails">{linked}{messages}{trail(timeline, "Inside", &ranges, None)}</div>
                {(!stack.is_empty()).then(|| view! { <ol class="callers" aria-label="Call stack">{stack}</ol> })}
                {full_name}
            </section>
        }
    };
    let shows_hint = move || !timeline.compact && timeline.selection.read().is_none();
    let spoken = move || {
        let selection = timeline.selection.read();
        let Described { title, kind, event, .. } = &selection.as_ref()?.subject;
        Some(format!("{title}, {kind}, {}", units::duration(event.span.duration_ns() as f64)))
    };
    view! {
        <p class="timeline-spoken" aria-live="polite">{spoken}</p>
        {move || timeline.selection.get().map(panel)}
        {move || shows_hint().then(|| view! { <p class="timeline-hint">{HINT}</p> })}
    }
    .into_any()
}

/// Buttons that select related events.
fn trail(timeline: Controller, title: &'static str, events: &[Described], after: Option<String>) -> AnyView {
    let button = |described: &Described| {
        let event = described.event;
        let go = move |_| {
            timeline.focus();
            timeline.go_to_event(event);
        };
        view! {
            <button on:click=go>
                {swatch(color::of(&described.name))}{names::clip(&described.title, 48)}
            </button>
        }
    };
    let buttons: Vec<_> = events.iter().map(button).collect();
    (!buttons.is_empty()).then(|| view! { <p>{muted(title)}{buttons}{after.map(muted)}</p> }).into_any()
}

fn row_link(router: Router, subject: &Described, summary: &Summary) -> Option<AnyView> {
    let (table, row) = subject.row(summary)?;
    let target = RowRef { table, id: row.id() };
    let href = move || {
        router.href(|route| {
            route.set_tab(Tab::of(table));
            route.set_row(Some(target));
            clear_stretch(route);
        })
    };
    let median = row.median_ns.filter(|_| row.count > 1).map(|ns| format!(", median {}", units::duration(ns)));
    let text = format!("{} in the table{}", units::count(row.count), median.unwrap_or_default());
    Some(view! { <a href=href>{text}</a> }.into_any())
}
