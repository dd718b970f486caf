//! A comparison for people: the verdict, the few rows that made it, and then the rest.

use warplens_analysis::RowRef;
use warplens_analysis::names::clip;
use warplens_analysis::source::{Hunk, Repository, Source};
use warplens_present::link::Tab;
use warplens_present::sheet::Column;
use warplens_present::units::{duration, duration_change, interval, percent_change, plural};
use warplens_present::{sheet, words};
use warplens_verdict::Gate;
use warplens_verdict::{ComparedRow, Comparison, RowKind, RowVerdict, Verdict};

use super::exact;
use crate::text::{Align, Cell, Table, markdown as md, terminal};

const MAX_HIGHLIGHTS: usize = 10;
/// Of each folded table, before it is shortened to fit.
const MAX_FOLDED_ROWS: usize = 64;
const MAX_SENTENCE_CHARS: usize = 600;
const MAX_HEADLINE_CHARS: usize = 2_000;

pub(super) type Link<'a> = &'a dyn Fn(Tab, Option<RowRef>) -> Option<String>;

/// The rows of a comparison, in the order that a reader needs them.
struct Groups<'a> {
    comparison: &'a Comparison,
    /// Sentences under the headline.
    causes: Vec<String>,
    highlights: Vec<&'a ComparedRow>,
    also_moved: Vec<&'a ComparedRow>,
    within_noise: Vec<&'a ComparedRow>,
    renamed: Vec<&'a ComparedRow>,
}

/// Markdown of at most `max_bytes`. `link` gives the URL of a row, if there is a page to link to.
pub fn markdown(comparison: &Comparison, fail_above: Option<f64>, max_bytes: usize, link: Link<'_>) -> String {
    let groups = Groups::new(comparison, fail_above);
    let limits = std::iter::successors(Some(MAX_FOLDED_ROWS), |rows| rows.checked_sub(1).map(|rows| rows / 2));
    let limits = limits.map(|folded| (MAX_HIGHLIGHTS, folded)).chain([(3, 0), (0, 0)]);
    let mut texts = limits.map(|(highlights, folded)| groups.markdown(highlights, folded, link));
    texts.find(|text| text.len() <= max_bytes).unwrap_or_else(|| heading(comparison))
}

/// For a terminal or a CI log. With `all_rows`, it lists every row, not only those to read first.
pub fn text(comparison: &Comparison, fail_above: Option<f64>, all_rows: bool) -> String {
    let groups = Groups::new(comparison, fail_above);
    let style = match comparison.verdict {
        Verdict::Regressed => terminal::BAD,
        Verdict::Improved => terminal::GOOD,
        _ => terminal::BOLD,
    };
    let mut lines = vec![format!(
        "{}: {}",
        terminal::styled(comparison.verdict.name(), style),
        terminal::safe(&words::comparison::headline(comparison))
    )];
    lines.extend(comparison.accepted.iter().map(|accepted| terminal::safe(&words::acceptance(accepted))));
    lines.extend(groups.causes.iter().map(|cause| terminal::safe(cause)));
    let mut blocks = vec![lines.join("\n") + "\n"];
    blocks.extend(totals(comparison).map(|table| table.to_text()));

    let mut rows = groups.highlights.clone();
    if all_rows {
        rows.extend(groups.also_moved.iter().chain(&groups.within_noise));
    }
    blocks.extend((!rows.is_empty()).then(|| groups.table(&rows, &|_, _| None).to_text()));
    blocks.extend(exact::text(comparison, if all_rows { usize::MAX } else { MAX_HIGHLIGHTS }));
    if !groups.renamed.is_empty() {
        let shown = if all_rows { &groups.renamed } else { first(&groups.renamed, 2 * MAX_HIGHLIGHTS) };
        blocks.push(renames(shown, &|_, _| None).to_text());
    }
    let others = (groups.highlights.len() + groups.also_moved.len() + groups.within_noise.len() - rows.len()) as u64;
    let more = (others > 0).then(|| format!("--all lists {}.", plural(others, "more row")));
    let footer = groups.footer().into_iter().chain(more).map(|line| terminal::styled(&line, terminal::DIM) + "\n");
    blocks.push(footer.collect());
    blocks.join("\n")
}

impl<'a> Groups<'a> {
    fn new(comparison: &'a Comparison, fail_above: Option<f64>) -> Self {
        let mut highlights = comparison.highlights();
        let overflow = highlights.split_off(highlights.len().min(MAX_HIGHLIGHTS));
        let others = overflow
            .into_iter()
            .chain(comparison.rows.iter().filter(|row| !row.highlight && row.kind != RowKind::Phase));
        let (within_noise, also_moved) = others.partition(|row| row.change.verdict == RowVerdict::Unchanged);
        // A highlighted row tells its old name among its causes.
        let mut renamed: Vec<&ComparedRow> =
            comparison.rows.iter().filter(|row| !row.highlight && row.is_renamed()).collect();
        renamed.sort_by(|a, b| b.change.ns.unwrap_or(0.0).total_cmp(&a.change.ns.unwrap_or(0.0)));
        let (headline, mut causes) =
            (words::comparison::headline(comparison), words::comparison::sentences(comparison, &comparison.causes));
        causes.retain(|cause| !headline.contains(cause));
        causes.extend(super::blind_spot(comparison, fail_above));
        Groups { comparison, causes, highlights, also_moved, within_noise, renamed }
    }

    fn markdown(&self, max_highlights: usize, max_folded: usize, link: Link<'_>) -> String {
        let sentence = |text: &str| md::text(&clip(text, MAX_SENTENCE_CHARS)) + "\n";
        let headline = md::text(&clip(&words::comparison::headline(self.comparison), MAX_HEADLINE_CHARS)) + "\n";
        let mut blocks = vec![heading(self.comparison), headline];
        blocks.extend(
            self.comparison.accepted.iter().map(|accepted| format!("> ✅ {}", sentence(&words::acceptance(accepted)))),
        );
        blocks.extend(exact::budgets_markdown(&self.comparison.budgets));
        blocks.extend(totals(self.comparison).filter(|_| max_highlights > 0).map(|table| table.to_markdown()));
        if !self.causes.is_empty() {
            blocks.push(self.causes.iter().map(|cause| format!("- {}", sentence(cause))).collect());
        }
        let highlights = first(&self.highlights, max_highlights);
        blocks.extend((!highlights.is_empty()).then(|| self.table(highlights, link).to_markdown()));
        blocks.extend(exact::changes_markdown(self.comparison, max_highlights, link));

        let mut fold = |title: &str, rows: &[&ComparedRow], table: &dyn Fn(&[&ComparedRow]) -> Table| {
            let shown = first(rows, max_folded);
            let count = if shown.len() < rows.len() {
                format!("the largest {} of {}", shown.len(), rows.len())
            } else {
                rows.len().to_string()
            };
            if !shown.is_empty() {
                blocks.push(format!(
                    "<details><summary>{title} ({count})</summary>\n\n{}\n</details>\n",
                    table(shown).to_markdown()
                ));
            }
        };
        fold("Other rows that moved", &self.also_moved, &|rows| self.table(rows, link));
        fold("Rows within noise", &self.within_noise, &|rows| self.table(rows, link));
        fold("Renamed kernels", &self.renamed, &|rows| renames(rows, link));
        blocks.push(format!("<sub>{}</sub>\n", md::text(&self.footer().join(" "))));
        blocks.join("\n")
    }

    fn table(&self, rows: &[&ComparedRow], link: Link<'_>) -> Table {
        let sheet = sheet::of_comparison(self.comparison, rows);
        // Here the change stands for the verdict, and the mark of an edit follows the source.
        let shown = || {
            sheet.columns.iter().enumerate().filter(|(_, it)| {
                it.shown && !["verdict", "changed"].contains(&it.field) || ["kind", "change"].contains(&it.field)
            })
        };
        let source = rows.iter().any(|row| row.source.is_some()).then_some(("Source", Align::Left));
        let edit = sheet.columns.iter().find(|it| it.field == "changed" && it.shown).map(|it| (it.title, Align::Left));
        let mut table =
            Table::new(shown().map(|(_, column)| (column.title, Align::of(column))).chain(source).chain(edit));
        for (row, cells) in rows.iter().zip(&sheet.rows) {
            let growth = || Cell::from(row.change.ratio().map_or(row.change.verdict.name().to_owned(), percent_change));
            let cell = |(index, column): (usize, &Column)| match (column.field, row.change.verdict) {
                ("name", _) => Cell::name(&row.title).linked(row_link(row, link)),
                ("added_ns", _) => duration_change(row.change.added_ns()).into(),
                ("change", RowVerdict::Regressed | RowVerdict::Added) => growth().styled(terminal::BAD),
                ("change", RowVerdict::Improved | RowVerdict::Removed) => growth().styled(terminal::GOOD),
                ("change", RowVerdict::Unchanged) => growth(),
                _ => clip(&cells[index].display(column.unit), MAX_SENTENCE_CHARS).into(),
            };
            let source = source.map(|_| source_cell(row.source.as_ref(), self.comparison.repository.as_ref()));
            let changed = |hunk: &Hunk| Cell::from("changed").linked(hunk.url.clone());
            let edit = edit.map(|_| row.hunk.as_ref().map(changed).unwrap_or_default());
            table.push(shown().map(cell).chain(source).chain(edit));
        }
        table
    }

    fn footer(&self) -> Vec<String> {
        [words::comparison::method(self.comparison)]
            .into_iter()
            .chain(words::comparison::outside_the_loops(self.comparison))
            .chain(words::comparison::notes(self.comparison))
            .collect()
    }
}

pub fn source_cell(source: Option<&Source>, repository: Option<&Repository>) -> Cell {
    let cell = |source: &Source| match source.url(repository) {
        Some(url) => Cell::name(&source.label()).linked(Some(url)),
        None => Cell::name(&format!("{}:{}", source.file, source.line)),
    };
    source.map(cell).unwrap_or_default()
}

/// The user's own figures, the whole, the GPU's work and the other loops. `None` if there are only the middle two, since the headline has the rest.
fn totals(comparison: &Comparison) -> Option<Table> {
    let figures = ["Baseline", "This run", "Change", "Interval"].map(|title| (title, Align::Right));
    let mut table = Table::new([("Figure", Align::Left)].into_iter().chain(figures).chain([("Verdict", Align::Left)]));
    let is_judged = comparison.is_measured();
    let mut push =
        |name: String, values: [Option<String>; 2], ratio: Option<f64>, ends: Option<[f64; 2]>, verdict: RowVerdict| {
            let judged = [ends.map(interval).unwrap_or_default(), verdict.name().to_owned()]
                .map(|text| ratio.filter(|_| is_judged).map(|_| text));
            let texts =
                values.into_iter().chain([ratio.map(percent_change)]).chain(judged).map(Option::unwrap_or_default);
            table.push([name].into_iter().chain(texts).map(Cell::from));
        };
    for judged in comparison.metrics.iter().take(MAX_HIGHLIGHTS) {
        let values = [words::metrics::baseline_shown(judged), Some(words::metrics::shown(&judged.metric))];
        push(judged.metric.name.clone(), values, judged.ratio(), judged.interval(), judged.verdict);
    }
    let whole =
        (words::comparison::clock_title(comparison).to_owned(), comparison.whole.filter(|_| comparison.has_clock));
    for (name, change) in [whole, (format!("GPU work{}", words::suffix(comparison.per)), comparison.gpu())] {
        if let Some(change) = change {
            let values = [change.baseline_ns, change.ns].map(|ns| ns.map(duration));
            push(name, values, change.ratio(), change.interval(), change.verdict);
        }
    }
    // The main loop is the whole, and the start-up and the rest have no steps.
    let loops = comparison.rows.iter().filter(|row| row.kind == RowKind::Phase && row.is_loop()).skip(1);
    for ComparedRow { title, change, .. } in loops.clone() {
        let values = [change.baseline_ns, change.ns].map(|ns| ns.map(duration));
        push(format!("{title}, per step"), values, change.ratio(), change.interval(), change.verdict);
    }
    (comparison.metrics.len() + loops.count() > 0).then_some(table)
}

fn heading(comparison: &Comparison) -> String {
    let title = match comparison.verdict {
        verdict if verdict != Verdict::Regressed && !comparison.keeps_budgets() => {
            let is_broken = comparison.budgets.iter().any(|check| check.gate() == Gate::Fails);
            if is_broken { "❌ A budget is broken" } else { "❔ A budget could not be checked" }
        }
        _ if comparison.is_compiled_only() => "🔧 Only compiled",
        Verdict::Regressed => "🔺 Performance regressed",
        Verdict::Improved => "🟢 Performance improved",
        Verdict::Unchanged => "⚪ Performance unchanged",
        Verdict::Incomparable => "❔ The runs are incomparable",
    };
    format!("### {title}\n")
}

fn renames(rows: &[&ComparedRow], link: Link<'_>) -> Table {
    let mut table = Table::new([("Kernel", Align::Left), ("Was", Align::Left), ("Match", Align::Left)]);
    for row in rows {
        let (old, certainty) =
            (row.baseline_name.as_deref().unwrap_or_default(), if row.guessed { "a guess" } else { "clear" });
        table.push([Cell::name(&row.name).linked(row_link(row, link)), Cell::name(old), certainty.into()]);
    }
    table
}

/// All GPU work has no row of its own to open.
fn row_link(row: &ComparedRow, link: Link<'_>) -> Option<String> {
    if row.kind == RowKind::Gpu { link(Tab::Kernels, None) } else { link(Tab::Compare, Some(row.key())) }
}

fn first<T>(items: &[T], limit: usize) -> &[T] {
    &items[..items.len().min(limit)]
}
