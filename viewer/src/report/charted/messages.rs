//! Who sends how much to whom, and in what sizes.

use std::collections::BTreeMap;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::flow::{Messages, Pair, SizeClass};
use warplens_analysis::{RowId, RowRef, Summary, Table};
use warplens_present::units;

use crate::report::OpenReport;
use crate::report::links::timeline_button;
use crate::route::Route;
use crate::router::Router;
use crate::timeline::TimelineState;
use crate::ui::{Choice, card, facts, move_focus, muted, switch};

/// With more ranks, a cell stands for a square of them, and opens to show those.
const CELLS: u32 = 32;
/// How many ranks along each edge have their number, at most.
const NUMBERED: u32 = 16;
const WAITS: &str = "waits";

/// The first sender and receiver on screen, and how many ranks each side has. It is the URL's `zoom`.
#[derive(Clone, Copy, PartialEq)]
struct Square(u32, u32, u32);

pub fn view(all: Arc<Summary>) -> AnyView {
    let rows =
        all.flow.messages.pairs.iter().map(|pair| (reference(pair.from, pair.to), "var(--communication)")).collect();
    let shared = all.clone();
    let details = Callback::new(move |row: usize| {
        let pair = shared.flow.messages.pairs[row];
        let figures = facts(vec![
            ("From rank", pair.from.to_string()),
            ("To rank", pair.to.to_string()),
            ("Bytes", units::count(pair.bytes)),
        ]);
        let step = shared.steps().map(|steps| steps.typical).or(shared.run.extent);
        let in_timeline =
            step.and_then(|step| timeline_button(step, TimelineState::for_messages([pair.from, pair.to])));
        view! { <div class="details-head">{in_timeline}</div> {figures} }.into_any()
    });
    view! {
        <div class="columns">{matrix(all.clone())} {sizes(&all.flow.messages)}</div>
        {all.flow.exchange.map(super::path::exchange)}
        {super::table(&all, Table::Messages, rows, details)}
    }
    .into_any()
}

fn reference(from: u32, to: u32) -> RowRef {
    RowRef { table: Table::Mpi, id: RowId::of(&format!("{from} {to}")) }
}

fn matrix(all: Arc<Summary>) -> AnyView {
    let router = Router::get();
    let highest = all.flow.messages.pairs.iter().map(|pair| pair.from.max(pair.to).saturating_add(1)).max();
    let whole = Square(0, 0, highest.unwrap_or(1).max(OpenReport::get().headline().run.rank_count));
    let measure = router.memo(|route| if route.get("of") == Some(WAITS) { WAITS } else { "bytes" });
    let square = router.memo(move |route| Square::read(route).filter(|it| it.0.max(it.1) < whole.2).unwrap_or(whole));
    let pointed = RwSignal::new(None::<String>);
    let chart = move || {
        let (Square(top, left, ranks), shows_waits) = (square.get(), measure.get() == WAITS);
        let each = ranks.div_ceil(CELLS);
        let mut cells: BTreeMap<(u32, u32), [f64; 2]> = BTreeMap::new();
        let place = |rank: u32, first: u32| rank.checked_sub(first).filter(|&at| at < ranks).map(|at| at / each);
        for (at, Pair { bytes, wait_ns, .. }) in
            all.flow.messages.pairs.iter().filter_map(|it| Some((place(it.from, top).zip(place(it.to, left))?, it)))
        {
            let sums = cells.entry(at).or_default();
            *sums = [sums[0] + *bytes as f64, sums[1] + *wait_ns as f64];
        }
        let most = cells.values().map(|sums| sums[usize::from(shows_waits)]).fold(1.0, f64::max);
        let span = |first: u32, count: u32| {
            let last = (first + count).min(whole.2) - 1;
            if last > first { format!("ranks {first} to {last}") } else { format!("rank {first}") }
        };
        let cell = |(index, (&(row, column), sums)): (usize, (&(u32, u32), &[f64; 2]))| {
            let (from, to) = (top + row * each, left + column * each);
            let label = format!(
                "From {} to {}: {}, {} of waiting",
                span(from, each),
                span(to, each),
                units::bytes(sums[0]),
                units::duration(sums[1])
            );
            let open = move |route: &mut Route| match each {
                1 => {
                    route.set_row(Some(reference(from, to)));
                    route.remove("q");
                }
                _ => route.set("zoom", Some(format!("{from}_{to}_{each}"))),
            };
            let strength = 0.1 + 0.9 * sums[usize::from(shows_waits)] / most;
            let point = StoredValue::new(label.clone());
            view! {
                <a
                    href=move || router.href(open)
                    aria-label=label
                    tabindex=if index == 0 { 0 } else { -1 }
                    style=format!("grid-area:{}/{};opacity:{strength:.2}", row + 1, column + 1)
                    on:pointerenter=move |_| pointed.set(Some(point.get_value()))
                    on:focus=move |_| pointed.set(Some(point.get_value()))
                ></a>
            }
        };
        let count = ranks.div_ceil(each);
        let numbers = |first: u32| {
            let every = count.div_ceil(if first + ranks > 100 { NUMBERED / 2 } else { NUMBERED });
            let number = |at: u32| Some(first + at * each).filter(|&rank| at.is_multiple_of(every) && rank < whole.2);
            (0..count).map(|at| view! { <span>{number(at)}</span> }).collect_view()
        };
        let darkest = if shows_waits { units::duration(most) } else { units::bytes(most) };
        let zoom_out = move || router.href(|route| route.remove("zoom"));
        view! {
            <div class="matrix" class:waits=shows_waits style=format!("--cells:{count}")>
                <div class="columns-of" aria-hidden="true">{numbers(left)}</div>
                <div class="rows-of" aria-hidden="true">{numbers(top)}</div>
                <span class="across">"To " {span(left, ranks)} " →"</span>
                <span class="down">"From " {span(top, ranks)} " →"</span>
                <div role="group" aria-label="Pairs of ranks" on:keydown=|event| _ = move_focus(&event)>
                    {cells.iter().enumerate().map(cell).collect_view()}
                </div>
            </div>
            <p class="caption">
                "The strongest colour is " {darkest} ". " {(square.get() != whole).then(|| view! { <a href=zoom_out>"Show all ranks"</a> })}
            </p>
        }
    };
    let choices = vec![
        Choice { title: "Bytes".to_owned(), value: "bytes" },
        Choice { title: "Waiting".to_owned(), value: WAITS },
    ];
    let readout = view! { <p class="caption pointed">{move || pointed.get().unwrap_or_else(|| "Point at a cell for its figures.".to_owned())}</p> };
    card(
        "Rank by rank",
        switch("Measure", choices, measure.into(), |route, it| route.set("of", Some(it))),
        (chart, readout),
    )
}

impl Square {
    fn read(route: &Route) -> Option<Square> {
        let mut numbers =
            route.get("zoom")?.split('_').map(|number| number.parse().ok().filter(|&number: &u32| number < 1 << 24));
        Some(Square(numbers.next()??, numbers.next()??, numbers.next()??.max(1)))
    }
}

fn sizes(messages: &Messages) -> AnyView {
    let line = |size: &SizeClass| {
        let speed = size.bytes_per_second().map(|speed| format!("{}/s", units::bytes(speed)));
        let cells = [Some(units::bytes(size.up_to_bytes as f64)), Some(units::count(size.count)), speed];
        view! { <tr>{cells.map(|cell| view! { <td class="number">{cell}</td> })}</tr> }
    };
    let headings =
        ["Size up to", "Messages", "Bandwidth"].map(|title| view! { <th scope="col" class="number">{title}</th> });
    let body = view! {
        <table class="table"><thead><tr>{headings}</tr></thead><tbody>{messages.sizes.iter().map(line).collect_view()}</tbody></table>
        <p class="caption">"Bandwidth counts from when both sides had entered their calls, for the messages that a call was waiting for."</p>
    };
    card("Sizes", muted("Over the whole trace"), body)
}
