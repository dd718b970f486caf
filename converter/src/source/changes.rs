//! The lines that a change touches, from unified diffs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use sha2::Digest;
use warplens_analysis::source::{Hunk, Repository, Source, Sources};
use warplens_verdict::{Comparison, RowKind};

use super::Checkout;

/// Some compilers name a kernel after its loop, and the directive stands just above that.
const DIRECTIVE_LINES: u32 = 2;

/// Where the change can be read.
pub enum Review {
    PullRequest(u64),
    /// From this commit to the one that ran.
    Since(String),
}

pub struct Changes {
    pub review: Review,
    files: BTreeMap<String, Vec<Edit>>,
}

/// Lines in a row that were added or replaced or, if there are none, the place where some were removed.
#[derive(Debug, PartialEq)]
struct Edit {
    /// In the diff. For a removal, the line after it.
    line: u32,
    added: u32,
    /// How much further down the checkout has it.
    shift: i64,
}

impl Changes {
    pub fn new(review: Review) -> Changes {
        Changes { review, files: BTreeMap::new() }
    }

    /// What the files of `sources` have gained on disk since their history and that of `revision` parted.
    pub fn since(checkout: &Checkout, revision: &str, sources: &Sources) -> Result<Changes> {
        ensure!(
            checkout.has_git(),
            "--changed-since needs git, and {} is not in a repository",
            checkout.root().display()
        );
        let base = checkout.fork_point(revision).or_else(|| checkout.resolve(revision));
        let base = base.with_context(|| format!("--changed-since: the checkout has no commit {revision}: fetch it"))?;
        let mut files = checkout.changed_files(&base)?;
        files.retain(|file| sources.rows.iter().any(|(_, source)| source.file == *file));
        let mut changes = Changes::new(Review::Since(base.clone()));
        let moved = checkout.moved_files(&base)?;
        for file in files {
            let was = moved.iter().find(|(now, _)| *now == file).map_or(&file, |(_, was)| was);
            let plain = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--unified=0"];
            changes.add(&file, &checkout.git(&[&plain[..], &[&base, "--", was, &file]].concat())?, None);
        }
        Ok(changes)
    }

    /// `text` is the file in the checkout, if that may differ from the patch's new side, as after a merge.
    pub fn add(&mut self, file: &str, patch: &str, text: Option<&str>) {
        let lines: Option<Vec<&str>> = text.map(|text| text.lines().collect());
        let patch = format!("\n{patch}");
        let hunks = patch.split("\n@@ ").skip(1).filter_map(|hunk| edits(hunk, lines.as_deref()));
        self.files.insert(file.to_owned(), hunks.flatten().collect());
    }

    pub fn mark(&self, comparison: &mut Comparison) {
        comparison.knows_changes = true;
        let kernels = comparison.rows.iter().filter(|row| row.kind == RowKind::Kernel);
        let kernels: Vec<Source> = kernels.filter_map(|row| row.source.clone()).collect();
        for row in &mut comparison.rows {
            let loops = if row.kind == RowKind::Kernel { &kernels[..] } else { &[] };
            row.hunk = row.source.as_ref().and_then(|source| self.hunk(source, loops, comparison.repository.as_ref()));
        }
    }

    /// The first edit in the source's own loop or else, before all `loops` of its routine, the last.
    fn hunk(&self, source: &Source, loops: &[Source], repository: Option<&Repository>) -> Option<Hunk> {
        let ((start, end), edits) = (source.routine_lines, self.files.get(&source.file)?);
        let begins = |source: &Source| source.line.saturating_sub(DIRECTIVE_LINES).max(start);
        let siblings = loops.iter().filter(|it| (&it.file, it.routine_lines) == (&source.file, source.routine_lines));
        // A kernel whose own line is unknown stands at the routine's first, and so for all of it.
        let siblings = siblings.filter(|it| it.line > start && source.line > start);
        let next = siblings.clone().filter(|it| it.line > source.line).map(begins).min();
        let own = (begins(source), next.map_or(end, |next| next.saturating_sub(1).max(source.line)));
        let shared = (start, siblings.map(begins).fold(own.0, u32::min));
        let within = |(from, to): (u32, u32)| {
            edits.iter().filter_map(move |edit| {
                let first = i64::from(edit.line) + edit.shift;
                let (from, to) = (first.max(from.into()), (first + i64::from(edit.added.max(1)) - 1).min(to.into()));
                let is_inside = from <= to && (edit.added > 0 || first > start.into());
                // Of a loop that is all new, its own line says most.
                let from = if (from..=to).contains(&source.line.into()) { source.line.into() } else { from };
                is_inside.then_some(((from - edit.shift) as u32, (to - edit.shift) as u32))
            })
        };
        let (first_line, last_line) = within(own).next().or_else(|| within(shared).next_back())?;
        let url = repository.filter(|_| !source.is_uncommitted).and_then(|it| self.url(it, &source.file, first_line));
        Some(Hunk { first_line, last_line, url })
    }

    fn url(&self, repository: &Repository, file: &str, line: u32) -> Option<String> {
        let files = if repository.is_gitlab() { "diffs" } else { "files" };
        let page = repository.page(&match &self.review {
            Review::PullRequest(number) => format!("{}/{files}", repository.pull_request_path(*number)),
            Review::Since(base) => format!("compare/{base}...{}", repository.commit),
        })?;
        let hex = |digest: &[u8]| digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        // GitLab's anchor for a line needs its place in the old file too, so there the link leads to the file.
        Some(match repository.is_gitlab() {
            true => format!("{page}#{}", hex(&sha1::Sha1::digest(file))),
            false => format!("{page}#diff-{}R{line}", hex(&sha2::Sha256::digest(file))),
        })
    }
}

/// `hunk` begins like `-12,3 +14,5 @@`. `None` if its lines are not among those of the `checkout`.
fn edits(hunk: &str, checkout: Option<&[&str]>) -> Option<Vec<Edit>> {
    let (header, body) = hunk.split_once('\n')?;
    let start: u32 = header.split(' ').nth(1)?.strip_prefix('+')?.split(',').next()?.parse().ok()?;
    let new_side: Vec<&str> = body.lines().filter_map(|line| line.strip_prefix([' ', '+'])).collect();
    // An empty side is numbered by the line before it.
    let start = start.saturating_add(u32::from(new_side.is_empty()));
    let shift = match checkout.filter(|_| !new_side.is_empty()) {
        Some(lines) => {
            let places = (1..).zip(lines.windows(new_side.len())).filter(|(_, window)| *window == new_side);
            places.map(|(line, _): (i64, _)| line - i64::from(start)).min_by_key(|shift| shift.abs())?
        }
        None => 0,
    };
    let (mut edits, mut line, mut is_editing) = (Vec::<Edit>::new(), start, false);
    for sign in body.lines().filter_map(|line| line.chars().next()).filter(|sign| " +-".contains(*sign)) {
        if sign != ' ' && !is_editing {
            edits.push(Edit { line, added: 0, shift });
        }
        if sign == '+' {
            edits.last_mut()?.added += 1;
        }
        (line, is_editing) = (line.saturating_add(u32::from(sign != '-')), sign != ' ');
    }
    Some(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn touched(patch: &str, text: Option<&str>, routine_lines: (u32, u32)) -> Option<(u32, u32)> {
        let mut changes = Changes::new(Review::PullRequest(1));
        changes.add("a.c", patch, text);
        let source = Source { file: "a.c".into(), line: routine_lines.0, routine_lines, is_uncommitted: false };
        changes.hunk(&source, &[], None).map(|hunk| (hunk.first_line, hunk.last_line))
    }

    #[test]
    fn context_and_a_removal_between_routines_touch_nothing() {
        let patch = "@@ -3,3 +3,4 @@ f\n c\n-x\n+d\n+e\n f\n@@ -20,2 +20,0 @@\n-y\n-z\n";
        let touched = [(1, 3), (2, 4), (5, 9), (6, 20), (21, 30), (19, 22)].map(|lines| touched(patch, None, lines));
        assert_eq!(touched, [None, Some((4, 4)), Some((5, 5)), None, None, Some((21, 21))]);
    }

    #[test]
    fn a_kernel_gets_the_edit_in_its_own_loop_or_before_all_loops() {
        let at = |line| Source { file: "a.c".into(), line, routine_lines: (1, 90), is_uncommitted: false };
        let first_lines = |patch: &str| {
            let mut changes = Changes::new(Review::PullRequest(1));
            changes.add("a.c", patch, None);
            [10, 40, 70].map(|line| Some(changes.hunk(&at(line), &[at(10), at(40), at(70)], None)?.first_line))
        };
        assert_eq!(first_lines("@@ -36 +36 @@\n-a\n+b\n@@ -60 +60 @@\n-a\n+b\n"), [Some(36), Some(60), None]);
        assert_eq!(first_lines("@@ -3 +3 @@\n-a\n+b\n@@ -69 +69 @@\n-a\n+b\n"), [Some(3), Some(3), Some(69)]);
    }

    #[test]
    fn a_hunk_is_followed_to_where_a_merge_moved_it() {
        let (patch, merged) = ("@@ -1,2 +1,3 @@\n a\n+b\n c", Some("1\n2\n3\na\nb\nc\n"));
        assert_eq!([(1, 3), (4, 6)].map(|lines| touched(patch, merged, lines)), [None, Some((2, 2))]);
    }
}
