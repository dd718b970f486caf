//! The text of the one comment that all jobs of a pull request share.
//!
//! Each case's state is in a hidden line of the comment itself, so a job needs nothing else to add its own.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use warplens_analysis::site::{short_commit, verdict_rank};
use warplens_analysis::{Verdict, units};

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
    pub hardware: String,
    pub commit: String,
    /// The workflow run's id, then the time in milliseconds. The later of two results wins.
    pub order: (u64, u64),
    pub attempt: Option<String>,
    pub verdict: Option<Verdict>,
    /// The time of a step and the change of its GPU time, as text.
    pub step: String,
    pub gpu: String,
    pub url: String,
    /// Empty once the comment has no room for it.
    #[serde(skip)]
    pub markdown: String,
}

impl Case {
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

/// The comment for the latest result of each case, at the latest commit that any of them has.
///
/// A regression of an earlier commit stays as a line until its case reports again, so that a slow or broken job does
/// not look like a cure.
pub fn render(mut cases: Vec<Case>) -> String {
    cases.sort_by_key(|case| case.order);
    let commit = cases.last().map(|case| case.commit.clone()).unwrap_or_default();
    let latest: BTreeMap<_, _> =
        cases.into_iter().map(|case| ((case.case.clone(), case.hardware.clone()), case)).collect();
    let (mut cases, earlier): (Vec<Case>, Vec<Case>) = latest.into_values().partition(|case| case.commit == commit);
    let unanswered = earlier.into_iter().filter(|case| case.verdict == Some(Verdict::Regressed)).take(MAX_UNANSWERED);
    let head = format!("{MARKER}\n{}", unanswered.map(|case| section(&reminder(case))).collect::<String>());
    cases.sort_by_key(|case| verdict_rank(case.verdict));
    if cases.len() > 1 {
        // A line of the table says all there is to say about these.
        let quiet = cases.iter_mut().filter(|case| matches!(case.verdict, None | Some(Verdict::Unchanged)));
        quiet.for_each(|case| case.markdown.clear());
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
            body += &format!("\n---\n\n**{}** on {}\n", markdown::code(&case.case), markdown::text(&case.hardware));
        }
        body += &section(case);
    }
    body
}

fn section(case: &Case) -> String {
    let state = BASE64_STANDARD.encode(serde_json::to_vec(case).expect("a case is plain data"));
    format!("\n{CASE_START}{state} -->\n\n{}\n\n{CASE_END}\n\n", case.markdown.trim())
}

fn reminder(case: Case) -> Case {
    let (name, hardware) = (markdown::code(&case.case), markdown::text(&case.hardware));
    let (regressed, commit) = (markdown::link("regressed", &case.url), markdown::code(short_commit(&case.commit)));
    Case {
        markdown: format!("> ⏳ {name} on {hardware} {regressed} at {commit}, and has no later result yet."),
        ..case
    }
}

fn overview(cases: &[Case], commit: &str) -> String {
    let name = |verdict: Option<Verdict>| verdict.map_or("no baseline", Verdict::name);
    let worst = cases[0].verdict;
    let alike = cases.iter().filter(|case| case.verdict == worst).count();
    let (all, commit) = (units::plural(cases.len() as u64, "case"), markdown::code(short_commit(commit)));
    let mut table = Table::new([
        ("Case", Align::Left),
        ("Hardware", Align::Left),
        ("Verdict", Align::Left),
        ("Step", Align::Right),
        ("GPU time", Align::Right),
    ]);
    for case in cases {
        let texts = [&case.hardware, name(case.verdict), &case.step, &case.gpu].map(Cell::from);
        table.push([Cell::name(&case.case).linked(Some(case.url.clone()))].into_iter().chain(texts));
    }
    format!("### warplens: {} in {alike} of {all} at {commit}\n\n{}", name(worst), table.to_markdown())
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
