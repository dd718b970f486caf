//! What bounds each kernel: the roofline, the counters, and occupancy against registers.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::tuning::{CounterRow, Counters, Occupancy};
use warplens_analysis::{RowId, RowRef, Summary, Table};
use warplens_present::{units, words};
use warplens_profile::Gauge;

use crate::charts::{Dot, roofline};
use crate::color;
use crate::report::OpenReport;
use crate::report::links::Target;
use crate::report::tables::details::part;
use crate::run::Run;
use crate::ui::{card, facts, load, muted, percent};

pub fn view(all: Arc<Summary>) -> AnyView {
    let Some(counters) = &all.counters else { return ().into_any() };
    let rows = counters.rows.iter().map(|row| (reference(row), color::of(&row.measured.name))).collect();
    let shared = all.clone();
    let details =
        Callback::new(move |row: usize| shared.counters.as_ref().map(|it| details(&it.rows[row], &shared)).into_any());
    let misfit = words::tables::misfit(counters).map(|text| view! { <p class="notice" role="status">{text}</p> });
    (misfit, chart(all.clone()), super::table(&all, Table::Counters, rows, details)).into_any()
}

/// The parts that a kernel's own row gains.
pub fn of_kernel(kernel: RowId) -> AnyView {
    let all = OpenReport::get().loaded();
    let measured = all.counters.as_ref().and_then(|counters| counters.of_kernel(kernel)).map(|row| {
        let link = row.on_roofline().map(|_| Target::Roofline(reference(row)).link("", "Show on the roofline"));
        (figures(row), link).into_any()
    });
    (part("Occupancy", all.occupancy.get(&kernel).map(occupancy)), part("Counters", measured)).into_any()
}

fn reference(row: &CounterRow) -> RowRef {
    RowRef { table: Table::Kernels, id: row.id() }
}

fn chart(all: Arc<Summary>) -> AnyView {
    let report = OpenReport::get();
    let source = report.baseline.clone();
    let baseline = load(async move {
        let analysis = async { Run::open(source?).await.ok()?.summary().await.ok() };
        Ok(analysis.await.and_then(|summary| summary.counters).map(Arc::new))
    });
    let chart = move || {
        let (counters, before) = (all.counters.as_ref()?, baseline.get().and_then(Result::ok).flatten());
        let earlier = |row: &CounterRow| {
            let judged = report.comparison.as_ref()?.rows.iter().find(|judged| judged.row == Some(reference(row)))?;
            before.as_ref()?.of_kernel(judged.baseline_row?.id)?.on_roofline()
        };
        let dot = |row: &CounterRow| {
            let (at, href) = (row.on_roofline()?, Target::Counters(reference(row)));
            let link = untrack(|| Signal::derive_local(href.href()));
            Some(Dot {
                id: reference(row),
                title: row.title.clone(),
                at,
                before: earlier(row),
                share: row.share,
                is_fp64: row.is_mostly_fp64(),
                link,
            })
        };
        let dots: Vec<Dot> = counters.rows.iter().filter_map(dot).collect();
        let caption = caption(counters, &dots);
        (!dots.is_empty()).then(|| {
            untrack(|| {
                card("Roofline", muted("Size is the share of the time"), (roofline(dots, counters.peaks), caption))
            })
        })
    };
    chart.into_any()
}

fn caption(counters: &Counters, dots: &[Dot]) -> AnyView {
    let absent = (counters.rows.len() - dots.len()) as u64;
    let sentences = [
        Some(
            if counters.peaks.dram_bytes.is_some() {
                words::tables::peak_source(counters)
            } else {
                "The files do not give this GPU's peaks."
            }
            .to_owned(),
        ),
        dots.iter().any(|dot| dot.before.is_some()).then(|| "An arrow comes from the baseline's point.".to_owned()),
        (absent > 0).then(|| {
            format!(
                "Not shown: {} without FP32 or FP64 work, or without memory traffic.",
                units::plural(absent, "kernel")
            )
        }),
    ];
    view! { <p class="caption">{sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")}</p> }.into_any()
}

fn details(row: &CounterRow, all: &Summary) -> AnyView {
    let in_kernels = row.kernel.map(|_| Target::Row(reference(row)).link("button small", "Open in Kernels"));
    let occupancy = row.kernel.and_then(|kernel| all.occupancy.get(&kernel)).map(occupancy);
    view! {
        <div class="details-head"><code class="full-name">{row.measured.name.clone()}</code> {in_kernels}</div>
        {figures(row)}
        <div class="details-parts">{part("Occupancy", occupancy)}</div>
    }
    .into_any()
}

fn figures(row: &CounterRow) -> AnyView {
    let mean = |gauge, show: fn(f64) -> String| row.measured.mean(gauge).map(show);
    let all = [
        ("Bound by", Some(row.bound.name().to_owned())),
        ("Memory traffic", mean(Gauge::DramBytes, units::bytes)),
        ("Of peak bandwidth", row.dram_share.map(units::percent)),
        ("FP32", mean(Gauge::Fp32Flops, units::flops)),
        ("FP64", mean(Gauge::Fp64Flops, units::flops)),
        ("Achieved occupancy", mean(Gauge::AchievedOccupancy, units::percent)),
        ("L2 hits", mean(Gauge::L2HitRate, units::percent)),
        ("Busiest compute unit", mean(Gauge::ComputeBusy, units::percent)),
        ("Busiest memory unit", mean(Gauge::MemoryBusy, units::percent)),
        ("Launches measured", Some(units::count(row.measured.count()))),
    ];
    facts(all.into_iter().filter_map(|(term, value)| Some((term, value?))).collect())
}

fn occupancy(occupancy: &Occupancy) -> AnyView {
    let steps = occupancy.by_registers();
    let most = steps.last().map_or(1, |last| last.0);
    let bar = |(at, &(up_to, share)): (usize, &(u32, f64))| {
        let above = at.checked_sub(1).map_or(0, |before| steps[before].0);
        let [left, width] = [above, up_to - above].map(|registers| percent(f64::from(registers) / f64::from(most)));
        let title = format!("{} to {up_to} registers: {}", above + 1, units::percent(share));
        let is_own = (above + 1..=up_to).contains(&occupancy.registers);
        view! { <span class:own=is_own style=format!("left:{left};width:{width};height:{}", percent(share)) title=title></span> }
    };
    view! {
        <div class="histogram occupancy">
            <p class="caption">{words::tables::occupancy(occupancy)}</p>
            <div class="bins" aria-hidden="true">{steps.iter().enumerate().map(bar).collect_view()}</div>
            <div class="axis" aria-hidden="true"><span>"0"</span><span>"registers per thread"</span><span>{most}</span></div>
        </div>
    }
    .into_any()
}
