//! A published run as Markdown and JSON: for a step summary, a comment or a script.

use warplens_analysis::{RowRef, Table};
use warplens_present::link::{Tab, link};
use warplens_present::{units, words};
use warplens_site::{Entry, Id, Unjudged, short_commit};

use warplens_verdict::Gate;

use super::{Compared, Publication};
use crate::diff;
use crate::stats::{self, View};
use crate::text::{self, Align, Cell, markdown};
use serde_json::json;

const TOP_ROWS: usize = 5;
/// A site keeps these for ever, so they have only the top of each table and of the comparison.
const STORED_ROWS: usize = 10;
const STORED_COMPARED_ROWS: usize = 40;
const STORED_VERDICT_BYTES: usize = 16_000;

/// Where a run can be opened.
#[derive(Clone)]
pub struct Links {
    /// The address of the site's page.
    page: String,
    run: String,
}

impl Links {
    /// Without the address at which the site is served, links are relative to its folder.
    pub fn new(base_url: Option<&str>, run: Id) -> Links {
        let page = match base_url {
            None => "index.html".to_owned(),
            Some(url) if url.ends_with(".html") => url.to_owned(),
            Some(url) => format!("{}/", url.trim_end_matches('/')),
        };
        Links { page, run: run.to_string() }
    }

    pub fn report(&self) -> String {
        self.to(None, None)
    }

    fn to(&self, tab: Option<Tab>, row: Option<RowRef>) -> String {
        format!("{}{}", self.page, link(Some(&self.run), tab, row))
    }
}

impl Publication {
    /// The verdict and its rows in at most `max_bytes`, then a line that says what was compared and how the gate went.
    pub fn markdown(
        &self,
        compared: &Compared,
        links: Option<&Links>,
        fail_above: Option<f64>,
        max_bytes: usize,
    ) -> String {
        let footer = self.footer(compared, links, fail_above);
        let body = match &compared.result {
            Ok(comparison) => {
                let link = |tab, row| links.map(|links| links.to(Some(tab), row));
                diff::markdown(comparison, fail_above, max_bytes.saturating_sub(footer.len() + 3), &link)
            }
            Err(reason) => self.without_verdict(*reason, compared, links),
        };
        format!("{}\n\n{footer}\n", body.trim_end())
    }

    /// What the site keeps beside the run, as Markdown and as JSON.
    pub(super) fn for_scripts(&self, entry: &Entry, compared: &Compared) -> [String; 2] {
        let (run, fail_above) = (self.run(), self.settings.fail_above);
        let links = Links::new(Some("../../../index.html"), entry.id);
        let verdict = self.markdown(compared, Some(&links), fail_above, STORED_VERDICT_BYTES);
        let overview = stats::overview(run, None, None).to_markdown(&run.summary.diagnostics);
        let comparison = compared.comparison().map(|it| diff::json_with_top_rows(it, fail_above, STORED_COMPARED_ROWS));
        let json = json!({
            "run": entry.id,
            "commit": entry.commit,
            "branch": entry.branch,
            "pr": entry.pr,
            "case": entry.case,
            "hardware": entry.hardware,
            "baseline_commits": compared.baseline_commits,
            "budgets": diff::budgets_json(&compared.budgets),
            "diff": comparison,
            "stats": stats::json(&View::new(run, run.summary.loops.first(), STORED_ROWS)),
        });
        [format!("{verdict}\n{overview}"), json.to_string()]
    }

    fn footer(&self, compared: &Compared, links: Option<&Links>, fail_above: Option<f64>) -> String {
        let labels = &self.labels;
        let against = match (compared.baseline_commits.len() as u64, self.baselines.len() as u64) {
            (0, 0) => String::new(),
            (0, own) if self.candidate.is_in_turns => format!(" against its base in {}", units::plural(own, "round")),
            (0, own) => format!(" against {} from the same job", units::plural(own, "run")),
            (earlier, _) => {
                format!(" against {} of {}", units::plural(earlier, "run"), markdown::code(&compared.branch))
            }
        };
        let pages = links.into_iter().flat_map(|links| {
            [("Report", None), ("Timeline", Some(Tab::Timeline)), ("History", Some(Tab::History))]
                .into_iter()
                .filter(|&(_, tab)| tab != Some(Tab::Timeline) || !self.run().summary.is_compiled_only())
                .map(|(label, tab)| markdown::link(label, &links.to(tab, None)))
        });
        let about = [
            labels.title().map(|case| markdown::code(&case)),
            Some(markdown::text(&self.hardware().to_string())),
            Some(format!("{}{against}", markdown::code(short_commit(&labels.commit)))),
            fail_above.map(|limit| match compared.result {
                Err(Unjudged::FirstRun) => format!("the gate of {limit}% was not applied"),
                _ if compared.time_gate(limit) != Gate::Passes => format!("**fails the gate of {limit}%**"),
                _ if compared.accepted.is_some() => format!("accepted, so it passes the gate of {limit}%"),
                _ => format!("passes the gate of {limit}%"),
            }),
        ];
        pages.chain(about.into_iter().flatten()).collect::<Vec<_>>().join(" · ")
    }

    /// Says why, and shows where the time goes instead.
    fn without_verdict(&self, reason: Unjudged, compared: &Compared, links: Option<&Links>) -> String {
        let (summary, own) = (&self.run().summary, self.own_figures());
        let title = if reason == Unjudged::FirstRun { "No baseline yet" } else { "No result" };
        let time =
            own.whole_ns.map(|ns| format!(" {}: {}.", words::comparison::whole_title(own.per), units::duration(ns)));
        let metrics =
            summary.metrics.iter().map(|metric| format!(" {}: {}.", metric.name, words::metrics::shown(metric)));
        let accepted = compared.accepted.iter().map(|accepted| format!(" {}", words::acceptance(accepted)));
        let rest = markdown::text(&time.into_iter().chain(metrics).chain(accepted).collect::<String>());
        let budgets = diff::budgets_markdown(&compared.budgets).map_or(String::new(), |list| format!("\n{list}"));
        let headline = format!("**{title}.** {} {rest}\n{budgets}", why_unjudged(reason));

        let tables = summary.main_tables();
        let wanted = [(Table::Kernels, "Kernel"), (Table::Ranges, "Range")];
        let Some((table, title)) = wanted.into_iter().find(|&(table, _)| !tables.rows(table).is_empty()) else {
            return headline;
        };
        let time = if summary.steady().is_some() { "Time per step" } else { "Total" };
        let mut top = text::Table::new([(title, Align::Left), (time, Align::Right)]);
        for (row, title) in tables.rows(table).iter().zip(tables.titles(table)).take(TOP_ROWS) {
            let url = links.map(|links| links.to(Some(Tab::of(table)), Some(RowRef { table, id: row.id() })));
            let ns = row.per_step.map_or(row.total_ns as f64, |per_step| per_step.ns);
            top.push([Cell::name(&title).linked(url), units::duration(ns).into()]);
        }
        format!("{headline}\n{}", top.to_markdown())
    }
}

pub fn why_unjudged(reason: Unjudged) -> &'static str {
    match reason {
        Unjudged::FirstRun => "No earlier commit has run this case.",
        Unjudged::BaseNeverRan => "Only pull requests have run this case. Run it on pushes to the base branch too.",
        Unjudged::DamagedBaselines => "The earlier runs on the site are damaged. Run the base branch again.",
        Unjudged::SiteFailed => "The site could not be used. The job's log says why.",
        Unjudged::NoSite => "There is no site, and no baseline was given. Set the input publish or baselines.",
    }
}
