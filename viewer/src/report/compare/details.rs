//! What a compared row opens to: its causes, and its distribution and launch shapes before and after.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{Row, RowRef, Summary};
use warplens_verdict::{ComparedRow, Per};

use super::Baseline;
use super::verdict::sentences;
use crate::charts::{Distribution, histograms};
use crate::color;
use crate::report::links::row_in_timeline;
use crate::report::sources;
use crate::report::tables::details::{part, variants, variants_title};
use crate::ui::Loading;

/// The row that a comparison refers to. By step, only one that runs outside the loop is in no steady table.
pub fn compared_row<'a>(summary: &'a Summary, per: Per, phase: Option<&str>, wanted: RowRef) -> Option<&'a Row> {
    let named = summary.loops.iter().filter(|own| Some(own.steps.name.as_str()) == phase);
    let mut loops = named.chain(&summary.loops).filter(|_| per == Per::Step);
    loops.find_map(|own| own.tables.find(wanted)).or_else(|| summary.whole.find(wanted))
}

pub fn view(row: ComparedRow, per: Per, summary: Loading<Arc<Summary>>, baseline: Loading<Baseline>) -> AnyView {
    let phase = StoredValue::new(row.phase.clone());
    let find = move |summary: Option<Arc<Summary>>, wanted: Option<RowRef>| {
        compared_row(&*summary?, per, phase.get_value().as_deref(), wanted?).cloned()
    };
    let (wanted, baseline_wanted, color) = (row.row, row.baseline_row, color::of(&row.name));
    let after = Memo::new(move |_| find(summary.get().and_then(Result::ok), wanted));
    let before = Memo::new(move |_| find(baseline.get().and_then(Result::ok).map(|it| it.summary), baseline_wanted));

    let parts = move || {
        let (before, after) = (before.get(), after.get());
        let sides = [("Baseline", &before, "var(--neutral)"), ("This run", &after, color)];
        let series = || {
            sides.into_iter().filter_map(|(label, row, color)| Some(Distribution { label, row: row.as_ref()?, color }))
        };
        let rows: Vec<(&str, &Row)> = series().map(|series| (series.label, series.row)).collect();
        Some((
            part("Distribution", histograms(series().collect())),
            part(variants_title(rows.first()?.1), variants(&rows)),
        ))
    };
    let in_timeline = move || row_in_timeline(wanted?.table, after.read().as_ref()?);

    let source = sources::of_change(&row);
    let old_name = row.baseline_name.filter(|name| *name != row.name).map(|name| format!("{name} → "));
    let causes = (!row.causes.is_empty()).then(|| view! { <p>{sentences(&row.causes, per)}</p> });
    view! {
        <div class="details-head">
            <code class="full-name"><span class="muted">{old_name}</span> {row.name}</code>
            {in_timeline}
        </div>
        {causes}
        {source}
        <div class="details-parts">{parts}</div>
    }
    .into_any()
}
