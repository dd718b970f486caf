//! The budgets and the exact changes of a comparison, for people.

use warplens_present::units::{percent, plural};
use warplens_present::words;
use warplens_verdict::{BudgetCheck, Comparison, ExactChange};

use super::prose::{Link, source_cell};
use crate::text::{Align, Cell, Table, markdown, terminal};

const MAX_BUDGETS: usize = 10;

/// `None` if all are kept.
pub fn budgets_markdown(checks: &[BudgetCheck]) -> Option<String> {
    let lines =
        words::exact::budgets(checks).into_iter().take(MAX_BUDGETS).map(|it| format!("- ❌ {}\n", markdown::text(&it)));
    Some(lines.collect::<String>()).filter(|list| !list.is_empty())
}

pub(super) fn text(comparison: &Comparison, limit: usize) -> Vec<String> {
    let budgets =
        words::exact::budgets(&comparison.budgets).into_iter().map(|it| terminal::styled(&it, terminal::BAD) + "\n");
    let changes = table(comparison, limit, &|_, _| None).map(|table| table.to_text() + &more(comparison, limit));
    Some(budgets.collect::<String>()).filter(|list| !list.is_empty()).into_iter().chain(changes).collect()
}

pub(super) fn changes_markdown(comparison: &Comparison, limit: usize, link: Link<'_>) -> Option<String> {
    Some(format!("{}\n{}", table(comparison, limit, link)?.to_markdown(), more(comparison, limit)))
}

fn table(comparison: &Comparison, limit: usize, link: Link<'_>) -> Option<Table> {
    let shown: Vec<&ExactChange> = comparison.exact.iter().take(limit).collect();
    let has_shares = shown.iter().any(|it| it.share.is_some());
    let has_sources = shown.iter().any(|it| it.source.is_some());
    let columns = [
        Some(("Exact change in", Align::Left)),
        has_shares.then_some(("Of the step", Align::Right)),
        Some(("What", Align::Left)),
        has_sources.then_some(("Source", Align::Left)),
    ];
    let mut table = Table::new(columns.into_iter().flatten());
    for change in &shown {
        let url = change.row.and_then(|row| link(warplens_present::link::Tab::of(row.table), Some(row)));
        let target = change.target.as_ref().map_or(String::new(), |target| format!("{target}: "));
        let cells = [
            Some(Cell::name(&change.title).linked(url)),
            has_shares.then(|| change.share.map(percent).unwrap_or_default().into()),
            Some((target + &words::exact::figures(change)).into()),
            has_sources.then(|| source_cell(change.source.as_ref(), comparison.repository.as_ref())),
        ];
        table.push(cells.into_iter().flatten());
    }
    (!shown.is_empty()).then_some(table)
}

fn more(comparison: &Comparison, limit: usize) -> String {
    let count = comparison.exact.len().saturating_sub(limit) as u64;
    if count == 0 { String::new() } else { format!("and {}\n", plural(count, "more exact change")) }
}
