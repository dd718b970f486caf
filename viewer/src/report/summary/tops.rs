//! The tops of the ranked tables.

use leptos::prelude::*;
use warplens_analysis::{RankRow, Row, RowRef, Summary, Table, names};
use warplens_present::link::Tab;
use warplens_present::units;

use crate::color;
use crate::report::links::Target;
use crate::report::tables::rank_ref;
use crate::ui::{badge, card, percent, swatch};

const SHOWN: usize = 8;
/// In the order of their claim to the place beside the step chart.
const LISTS: [(Table, &str); 8] = [
    (Table::Kernels, "Top kernels"),
    (Table::Graphs, "Top graphs"),
    (Table::Functions, "Top CPU functions"),
    (Table::Routines, "Top routines"),
    (Table::Mpi, "Top MPI calls"),
    (Table::Memory, "Copies and fills"),
    (Table::Ranges, "Top ranges"),
    (Table::Api, "Top API calls"),
];

fn lists(headline: &Summary) -> impl Iterator<Item = (Table, &'static str)> {
    // Where each kernel is a routine of its own, the second list would repeat the first.
    let rows = |table| headline.main_tables().rows(table).iter().take(SHOWN);
    let totals = move |table| rows(table).map(|row| row.total_ns);
    let repeats = move |table| table == Table::Routines && totals(table).eq(totals(Table::Kernels));
    LISTS.into_iter().filter(move |&(table, _)| rows(table).len() > 0 && !repeats(table))
}

pub fn main_table(headline: &Summary) -> Option<AnyView> {
    lists(headline).next().map(|(table, title)| list(headline, table, title))
}

/// As many as fill the row beside the ranks.
pub fn other_tables(headline: &Summary) -> AnyView {
    let room = if headline.ranks.len() > 1 { 1 } else { 2 };
    lists(headline).skip(1).take(room).map(|(table, title)| list(headline, table, title)).collect_view().into_any()
}

fn list(headline: &Summary, table: Table, title: &'static str) -> AnyView {
    let rows = headline.main_tables().rows(table);
    let time_ns = |row: &Row| row.per_step.map_or(row.total_ns as f64, |step| step.ns);
    let longest_ns = rows.iter().map(time_ns).fold(0.0, f64::max);
    let titles = headline.main_tables().titles(table);
    let item = |(row, title): (&Row, String)| {
        let (color, target) = (color::of(&row.name), Target::Row(RowRef { table, id: row.id() }));
        let name = view! { {swatch(color)} <span class="clip" title=names::clip(&row.name, 400)>{crate::ui::name(&title, titles.iter().take(SHOWN).map(String::as_str))}</span> };
        let name = view! { <a class="plain" href=target.href() aria-label=title>{name}</a> }.into_any();
        let share = row.per_step.zip(headline.steps()).map(|(own, steps)| own.ns / steps.mean_ns.max(1.0));
        line(name, &[(time_ns(row) / longest_ns, color)], time_ns(row), share)
    };
    let shown = rows.iter().zip(titles.iter().cloned()).take(SHOWN).filter(|(row, _)| row.total_ns > 0);
    let scope = if headline.steady().is_some() { "Time per step, and share of it" } else { "Total time" };
    let aside =
        view! { <span class="muted">{scope} " · " {Target::Table(table, String::new()).link("", "See all")}</span> };
    card(title, aside, view! { <ul class="tops">{shown.map(item).collect_view()}</ul> })
}

pub fn ranks(headline: &Summary) -> Option<AnyView> {
    let mut ranks: Vec<&RankRow> = headline.ranks.iter().take(SHOWN).collect();
    let count = headline.run.rank_count;
    if count as usize <= SHOWN {
        ranks.sort_by_key(|row| row.rank);
    }
    let a_step = |row: &RankRow, ns: u64| ns as f64 / f64::from(row.steps.max(1));
    let longest_ns = ranks.iter().map(|row| a_step(row, row.work_ns.saturating_add(row.wait_ns))).fold(0.0, f64::max);
    let item = |row: &&RankRow| {
        let (work_ns, wait_ns) = (a_step(row, row.work_ns), a_step(row, row.wait_ns));
        let name =
            Target::Row(rank_ref(row)).link("plain", (format!("rank {}", row.rank), row.late.then(|| badge("late"))));
        line(name, &[(work_ns / longest_ns, "var(--compute)"), (wait_ns / longest_ns, "var(--idle)")], work_ns, None)
    };
    let all = Target::Tab(Tab::Ranks).link("", format!("All {}", units::count(count.into())));
    let waiting = ranks.iter().any(|row| row.wait_ns > 0).then(|| (swatch("var(--idle)"), " Waiting "));
    let aside = view! { <span class="muted">{swatch("var(--compute)")} " Own work " {waiting} "· " {all}</span> };
    let title = if count as usize > SHOWN { "Busiest ranks" } else { "Ranks" };
    (ranks.len() > 1)
        .then(|| card(title, aside, view! { <ul class="tops ranks">{ranks.iter().map(item).collect_view()}</ul> }))
}

fn line(name: AnyView, bars: &[(f64, &'static str)], ns: f64, share: Option<f64>) -> AnyView {
    let bar = |&(width, color): &(f64, &'static str)| view! { <span style:width=percent(width) style:background=color></span> };
    view! { <li>{name} <span class="track">{bars.iter().map(bar).collect_view()}</span> <span>{units::duration(ns)} {share.map(|share| view! { <small class="muted">{units::percent(share)}</small> })}</span></li> }
        .into_any()
}
