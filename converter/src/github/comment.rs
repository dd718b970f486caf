//! The text of the one comment that all jobs of a pull request share.
//!
//! Each case's state is in a hidden line of the comment itself, so a job needs nothing else to add its own.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use warplens_present::units;
use warplens_present::words::scaling::describe_times;
use warplens_site::{Hardware, Processor, short_commit, verdict_rank};
use warplens_verdict::Verdict;
use warplens_verdict::scaling::is_weak;

use crate::text::{Align, Cell, Table, markdown};

/// The first line of the comment.
pub const MARKER: &str = "<!-- warplens -->";
const CASE_START: &str = "<!-- warplens case ";
const CASE_END: &str = "<!-- warplens end -->";
/// GitHub takes 65,536 characters, which is never fewer bytes.
const MAX_BYTES: usize = 65_000;
/// Of [`Case::markdown`].
pub const MAX_CASE_BYTES: usize = 12_000;
const MAX_UNANSWERED: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    pub case: String,
    /// `None` for a job without a trace.
    #[serde(deserialize_with = "known_hardware")]
    pub hardware: Option<Hardware>,
    pub commit: String,
    /// The workflow run's id, then the time in milliseconds. The later of two results wins.
    pub order: (u64, u64),
    pub attempt: Option<String>,
    pub verdict: Option<Verdict>,
    /// It has no verdict, though it is not the case's first run.
    pub has_failed: bool,
    pub is_accepted: bool,
    pub breaks_budget: bool,
    pub exact_changes: usize,
    /// The cells of its line in the overview. `step` is the time of a step, or of a run without any.
    pub base: String,
    pub step: String,
    pub change: String,
    pub interval: String,
    pub metrics: String,
    pub top_row: String,
    pub top_change: String,
    pub url: String,
    /// What its line alone would hide, as plain text.
    pub warnings: String,
    pub is_weak: Option<bool>,
    /// For a result of an earlier commit: the later one at which it was first still shown.
    pub outlived: Option<String>,
    /// The time of a step, and of the base's, from which the sizes of one case give its scaling.
    pub step_ns: Option<u64>,
    pub base_ns: Option<u64>,
    /// Empty once the comment has no room for it.
    #[serde(skip)]
    pub markdown: String,
}

/// Comments of release 0.1.0 have an empty text for none.
fn known_hardware<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Option<Hardware>, D::Error> {
    Ok(Option::<String>::deserialize(stored)?.filter(|text| !text.is_empty()).map(Hardware::from))
}

impl Case {
    fn shown_hardware(&self) -> String {
        self.hardware.as_ref().map(Hardware::to_string).unwrap_or_default()
    }

    /// Sorts the worst first.
    fn rank(&self) -> u8 {
        verdict_rank(match self.verdict {
            // It is news, but no trouble.
            _ if self.is_accepted => Some(Verdict::Improved),
            _ if self.breaks_budget => Some(Verdict::Regressed),
            _ if self.has_failed => Some(Verdict::Incomparable),
            verdict => verdict,
        })
    }

    fn status(&self) -> String {
        let name = self.verdict.map_or(if self.has_failed { "no result" } else { "no baseline" }, Verdict::name);
        let name = match self.hardware.as_ref().map(|hardware| &hardware.processor) {
            _ if self.breaks_budget && self.verdict != Some(Verdict::Regressed) => "budgets not kept",
            Some(Processor::None) if self.verdict.is_some() => "only compiled",
            _ => name,
        };
        if self.is_accepted { format!("{name} and accepted") } else { name.to_owned() }
    }

    /// A job without a trace does not know its hardware, so any later attempt of its case answers it.
    fn is_answered_by(&self, other: &Case) -> bool {
        let is_other_attempt =
            self.attempt.is_none() || (self.order.0, &self.attempt) != (other.order.0, &other.attempt);
        self.hardware.is_none()
            && self.has_failed
            && self.case == other.case
            && other.order > self.order
            && is_other_attempt
    }

    /// Whether two jobs of one workflow run gave different results under one name.
    pub fn clashes_with(&self, other: &Case) -> bool {
        let job = |case: &Case| (case.order.0, case.attempt.clone(), case.case.clone(), case.hardware.clone());
        self.attempt.is_some() && job(self) == job(other) && (&self.url, &self.step) != (&other.url, &other.step)
    }
}

pub fn parse(body: &str) -> Vec<Case> {
    let (mut cases, mut lines) = (Vec::new(), body.lines());
    while let Some(state) = lines.find_map(|line| line.strip_prefix(CASE_START)?.strip_suffix(" -->")) {
        let markdown = lines.by_ref().take_while(|&line| line != CASE_END).collect::<Vec<_>>().join("\n");
        let case = BASE64_STANDARD.decode(state).ok().and_then(|json| serde_json::from_slice::<Case>(&json).ok());
        cases.extend(case.map(|case| Case { markdown: markdown.trim().to_owned(), ..case }));
    }
    cases
}

/// Adds those of `on_site` that are of the latest commit, and missing from `cases`.
pub fn restore(mut cases: Vec<Case>, on_site: &[Case]) -> Vec<Case> {
    let latest = cases.iter().max_by_key(|case| case.order).map(|case| case.commit.clone());
    for lost in on_site.iter().rev().filter(|it| Some(&it.commit) == latest.as_ref()) {
        let is_it = |case: &Case| {
            (&case.case, &case.commit) == (&lost.case, &lost.commit)
                && case.hardware.as_ref().is_none_or(|own| Some(own) == lost.hardware.as_ref())
        };
        if !cases.iter().any(is_it) {
            cases.push(lost.clone());
        }
    }
    cases
}

/// The comment for the latest result of each case, at the latest commit that any of them has.
///
/// A regression of an earlier commit stays as a line, so that a slow or broken job does not look like a cure. It goes
/// when its case reports again or, since the case may have been removed, with the next push.
pub fn render(mut cases: Vec<Case>) -> String {
    cases.sort_by_key(|case| case.order);
    let commit = cases.last().map(|case| case.commit.clone()).unwrap_or_default();
    let answered: Vec<Case> =
        cases.iter().filter(|case| cases.iter().any(|other| case.is_answered_by(other))).cloned().collect();
    cases.retain(|case| !answered.contains(case));
    let latest: BTreeMap<_, _> =
        cases.into_iter().map(|case| ((case.case.clone(), case.hardware.clone()), case)).collect();
    let (mut cases, earlier): (Vec<Case>, Vec<Case>) = latest.into_values().partition(|case| case.commit == commit);
    let unanswered = earlier
        .into_iter()
        .filter(|case| case.verdict == Some(Verdict::Regressed) && !case.is_accepted)
        .filter(|case| case.outlived.as_ref().is_none_or(|later| *later == commit))
        .take(MAX_UNANSWERED);
    let head = format!("{MARKER}\n{}", unanswered.map(|case| section(&reminder(case, &commit))).collect::<String>());
    cases.sort_by_key(Case::rank);
    if cases.len() > 1 {
        // A line of the table says all there is to say about these.
        let quiet = cases.iter_mut().filter(|case| case.rank() >= verdict_rank(Some(Verdict::Unchanged)));
        quiet.filter(|case| case.exact_changes == 0).for_each(|case| case.markdown.clear());
    }

    let mut left_out = false;
    loop {
        let body = head.clone() + &body(&cases, &commit, left_out);
        if body.len() <= MAX_BYTES {
            return body;
        }
        match cases.iter_mut().skip(1).rfind(|case| !case.markdown.is_empty()) {
            Some(least_important) => least_important.markdown.clear(),
            None => left_out = cases.pop().is_some(),
        }
    }
}

fn body(cases: &[Case], commit: &str, left_out: bool) -> String {
    let mut body = String::new();
    if cases.len() > 1 {
        body += &overview(cases, commit);
    }
    if left_out {
        body += "\nOther cases are left out, for lack of room.\n";
    }
    for case in cases {
        let is_shown = cases.len() > 1 && !case.markdown.is_empty();
        if is_shown {
            let on = if case.hardware.is_none() { "" } else { " on " };
            body +=
                &format!("\n---\n\n**{}**{on}{}\n", markdown::code(&case.case), markdown::text(&case.shown_hardware()));
        }
        body += &section(case);
    }
    body
}

fn section(case: &Case) -> String {
    let state = BASE64_STANDARD.encode(serde_json::to_vec(case).expect("a case is plain data"));
    format!("\n{CASE_START}{state} -->\n\n{}\n\n{CASE_END}\n\n", case.markdown.trim())
}

fn reminder(case: Case, latest: &str) -> Case {
    let (name, hardware) = (markdown::code(&case.case), markdown::text(&case.shown_hardware()));
    let (regressed, commit) = (markdown::link("regressed", &case.url), markdown::code(short_commit(&case.commit)));
    Case {
        markdown: format!(
            "> ⏳ {name} on {hardware} {regressed} at {commit}, and has no later result yet. If the case was removed, this line goes with the next push."
        ),
        outlived: Some(latest.to_owned()),
        ..case
    }
}

type Column = (&'static str, Align, fn(&Case) -> Cell);

/// A line for each case.
fn overview(cases: &[Case], commit: &str) -> String {
    let worst = cases[0].status();
    let alike = cases.iter().filter(|case| case.status() == worst).count();
    let (all, commit) = (units::plural(cases.len() as u64, "case"), markdown::code(short_commit(commit)));
    let blame = |case: &Case| Cell::name(format!("{} {}", case.top_row, case.top_change).trim());
    let mut columns: Vec<Column> = vec![
        ("Case", Align::Left, |case| Cell::name(&case.case).linked(Some(case.url.clone()))),
        ("Hardware", Align::Left, |case| Cell::from(&case.shown_hardware())),
        ("Verdict", Align::Left, |case| Cell::from(case.status())),
        ("Base", Align::Right, |case| Cell::from(&case.base)),
        ("PR", Align::Right, |case| Cell::from(&case.step)),
        ("Change", Align::Right, |case| Cell::from(&case.change)),
        ("Interval", Align::Right, |case| Cell::from(&case.interval)),
        ("Mostly due to", Align::Left, blame),
    ];
    if cases.iter().any(|case| !case.metrics.is_empty()) {
        columns.push(("Metrics", Align::Left, |case| Cell::from(&case.metrics)));
    }
    let mut table = Table::new(columns.iter().map(|&(title, align, _)| (title, align)));
    cases.iter().for_each(|case| table.push(columns.iter().map(|(.., cell)| cell(case))));
    let note = "<sub>Times are per step, or for the whole run where it has no steps.</sub>";
    format!(
        "### warplens: {worst} in {alike} of {all} at {commit}\n\n{}\n{note}\n{}{}",
        table.to_markdown(),
        warnings(cases),
        scaling(cases)
    )
}

/// Those of the cases that have no section of their own, and once for all that share them.
fn warnings(cases: &[Case]) -> String {
    let mut names: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for case in cases.iter().filter(|case| case.markdown.is_empty() && !case.warnings.is_empty()) {
        names.entry(&case.warnings).or_default().push(markdown::code(&case.case));
    }
    names.into_iter().map(|(text, names)| format!("\n> ⚠️ {}: {}\n", names.join(", "), markdown::text(text))).collect()
}

/// A line for each case that ran on several numbers of ranks.
fn scaling(cases: &[Case]) -> String {
    let mut studies: BTreeMap<(&str, &Processor, Option<bool>), Vec<_>> = BTreeMap::new();
    for (case, hardware, ns) in cases.iter().filter_map(|case| Some((case, case.hardware.as_ref()?, case.step_ns?))) {
        studies.entry((&case.case, &hardware.processor, case.is_weak)).or_default().push((
            hardware.ranks,
            ns as f64,
            case.base_ns.map(|ns| ns as f64),
        ));
    }
    let line = |((case, _, said), runs)| {
        Some(format!("\n{}: {}\n", markdown::code(case), describe_times(runs, is_weak(case, said))?))
    };
    studies.into_iter().filter_map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(name: &str, commit: &str, run_id: u64, verdict: Verdict) -> Case {
        let (case, commit, markdown) = (name.to_owned(), commit.to_owned(), format!("about {}", markdown::code(name)));
        Case { case, commit, order: (run_id, 0), verdict: Some(verdict), markdown, ..Case::default() }
    }

    #[test]
    fn a_new_commit_replaces_the_old_and_a_late_job_of_the_old_changes_nothing() {
        let old = [case("a", "old", 1, Verdict::Regressed), case("b", "old", 1, Verdict::Improved)];
        let new = case("a", "new", 2, Verdict::Unchanged);
        let body = render([parse(&render(old.to_vec())), vec![new.clone()]].concat());
        assert_eq!(parse(&body), [new]);
        assert_eq!(render([parse(&body), old.to_vec()].concat()), body);
    }

    #[test]
    fn a_regression_stays_until_its_case_reports_again() {
        let first = render(vec![case("a", "old", 1, Verdict::Unchanged), case("b", "old", 1, Verdict::Regressed)]);
        let then = |body: &str, name| render([parse(body), vec![case(name, "new", 2, Verdict::Unchanged)]].concat());
        let waiting = then(&first, "a");
        assert!(waiting.contains("at `old`, and has no later result yet."), "{waiting}");
        assert_eq!(render(parse(&waiting)), waiting);
        assert!(!then(&waiting, "b").contains("regressed"));
        let next_push = render([parse(&waiting), vec![case("a", "newer", 3, Verdict::Unchanged)]].concat());
        assert!(!next_push.contains("regressed"), "the case may have been removed");
    }

    #[test]
    fn no_result_replaces_a_pass_until_a_later_attempt_has_one() {
        let passed = |commit, run_id| Case {
            hardware: Some(Hardware { processor: Processor::Cpu, ranks: 1 }),
            ..case("a", commit, run_id, Verdict::Unchanged)
        };
        let failed = Case { verdict: None, has_failed: true, ..case("a", "new", 2, Verdict::Unchanged) };
        let body = render(vec![passed("old", 1), failed.clone()]);
        assert_eq!(parse(&body), [failed]);
        assert_eq!(parse(&render([parse(&body), vec![passed("new", 3)]].concat())), [passed("new", 3)]);
    }

    #[test]
    fn a_name_cannot_pose_as_the_hidden_state() {
        let cases = vec![case(&format!("-->\n{CASE_END}\n{CASE_START}e30= -->\n"), "c", 1, Verdict::Regressed)];
        assert_eq!(parse(&render(cases.clone()).replace('\n', "\r\n")), cases);
    }

    #[test]
    fn a_large_matrix_fits_and_keeps_its_worst_details() {
        let large = |index: usize| Case {
            markdown: "x".repeat(MAX_CASE_BYTES),
            url: "u".repeat(100),
            ..case(&format!("case {index}"), "c", 1, if index == 30 { Verdict::Regressed } else { Verdict::Improved })
        };
        for (count, all_are_listed) in [(35, true), (256, false)] {
            let body = render((0..count).map(large).collect());
            let cases = parse(&body);
            assert!(body.len() <= 65_536);
            assert_eq!((&cases[0], cases.len() == count), (&large(30), all_are_listed));
            assert_eq!(body.contains("left out"), !all_are_listed);
        }
    }
}
