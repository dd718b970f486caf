//! Where the steps of two runs part.

use std::collections::BTreeMap;

use warplens_analysis::{Row, StepEvent, Table, names};
use warplens_verdict::{Alignment, Band, EventPair};

use super::list;
use crate::units::{bytes, count, duration, duration_change, plural};

/// Events that changed by less of the step than this are not listed.
const LISTED_SHARE: f64 = 0.005;
const MAX_LISTED: usize = 8;

/// `A typical step takes 9.10 ms, and the baseline's 8.10 ms. On the GPU, 3 events are inserted.`
pub fn headline(alignment: &Alignment) -> String {
    let [before, after] = alignment.steps.map(|step| duration(step.duration_ns() as f64));
    let in_band = |(band, place): (Band, &str)| {
        let count = |is: fn(&EventPair) -> bool| alignment.pairs.iter().filter(|it| it.band == band && is(it)).count();
        let counts = [(count(EventPair::is_inserted), "inserted"), (count(EventPair::is_removed), "removed")];
        let part =
            |(count, how)| format!("{} {} {how}", plural(count as u64, "event"), if count == 1 { "is" } else { "are" });
        let parts: Vec<String> = counts.into_iter().filter(|it| it.0 > 0).map(part).collect();
        (!parts.is_empty()).then(|| format!(" {place}, {}.", list(parts)))
    };
    let changes: String =
        [(Band::Gpu, "On the GPU"), (Band::Host, "On the host")].into_iter().filter_map(in_band).collect();
    let changes = if changes.is_empty() { " No GPU work, range or MPI call is inserted or removed." } else { &changes };
    format!("A typical step takes {after}, and the baseline's {before}.{changes}")
}

pub fn title(event: &StepEvent) -> String {
    names::clip(&Row { name: event.name.clone(), ..Row::default() }.title(event.table), 120)
}

/// The events that differ most, those of one name together: the place of the largest, and a line on all.
pub fn differences(alignment: &Alignment) -> Vec<(usize, String)> {
    let has_gpu = alignment.pairs.iter().any(|pair| pair.band == Band::Gpu);
    let mut groups: BTreeMap<(&str, &str), Vec<usize>> = BTreeMap::new();
    for (at, pair) in alignment.pairs.iter().enumerate() {
        // A range takes as long as the GPU work or the ranges in it, which are listed.
        let holds_more = alignment.pairs.get(at + 1).is_some_and(|next| next.event().row > pair.event().row);
        if !pair.is_matched() || pair.event().table != Table::Ranges || !has_gpu && !holds_more {
            groups.entry((state(pair), &pair.event().name)).or_default().push(at);
        }
    }
    let added_ns = |places: &[usize]| places.iter().map(|&at| alignment.pairs[at].added_ns()).sum::<f64>();
    let least_ns = LISTED_SHARE * alignment.steps[0].duration_ns() as f64;
    let is_listed =
        |places: &Vec<usize>| !alignment.pairs[places[0]].is_matched() || added_ns(places).abs() >= least_ns;
    let mut groups: Vec<Vec<usize>> = groups.into_values().filter(is_listed).collect();
    groups.sort_by(|a, b| added_ns(b).abs().total_cmp(&added_ns(a).abs()));
    let line = |places: Vec<usize>| {
        let largest = *places.iter().max_by_key(|&&at| alignment.pairs[at].added_ns().abs() as u64)?;
        let (pair, times) = (&alignment.pairs[largest], count(places.len() as u64));
        let how = if pair.is_matched() { String::new() } else { format!(", {}", state(pair)) };
        Some((largest, format!("{} in {times} × {}{how}", duration_change(added_ns(&places)), title(pair.event()))))
    };
    groups.into_iter().take(MAX_LISTED).filter_map(line).collect()
}

pub fn figures(pair: &EventPair) -> Vec<(&'static str, String)> {
    let [before, after] = pair.events.each_ref().map(Option::as_ref);
    let time = |event: Option<&StepEvent>| {
        Some(event.map_or("absent".to_owned(), |it| duration(it.window.duration_ns() as f64)))
    };
    let later = pair.is_matched().then(|| pair.windows[1].start.saturating_sub(pair.windows[0].start) as f64);
    let figures = [
        ("Baseline", time(before)),
        ("This run", time(after)),
        ("Added", Some(duration_change(pair.added_ns()))),
        ("Delay at its start", later.map(duration_change)),
        ("Size", pair.event().bytes.map(|size| bytes(size as f64))),
        ("Launched in", pair.event().within.as_ref().map(|range| names::clip(range, 80))),
        ("Was", before.map(title).filter(|was| *was != title(pair.event()))),
    ];
    figures.into_iter().filter_map(|(term, value)| Some((term, value?))).collect()
}

pub fn state(pair: &EventPair) -> &'static str {
    match pair.events {
        [None, _] => "inserted",
        [_, None] => "removed",
        _ => "matched",
    }
}
