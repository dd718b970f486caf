//! Builds two versions of a program, and records them in turns until their difference is sure.

pub mod bisect;
pub mod kept;
mod repository;
mod side;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use warplens_present::words;
use warplens_site::short_commit;
use warplens_verdict::Comparison;

pub use self::repository::Repository;
use self::side::Side;
use crate::candidate::Candidate;
use crate::temporary::{Private, Temporary};
use crate::{Run, Settings, output};

pub struct Bench {
    pub build: Option<String>,
    pub record: String,
    pub max_rounds: u32,
    pub settings: Settings,
    /// For worktrees and recordings. It is beside the checkout, since the nodes that `srun` picks do not share `/tmp`.
    pub scratch: Private,
}

pub struct Measured {
    pub candidate: Candidate,
    pub baselines: Vec<Run>,
    pub comparison: Comparison,
}

impl Bench {
    /// Builds a folder as it is.
    pub fn folder(&self, title: &str, folder: &Path) -> Result<Side> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        self.built(Side { title: title.to_owned(), folder: folder.to_owned(), _worktree: None })
    }

    /// Builds a commit in a worktree of its own.
    pub fn commit(&self, repository: &Repository, commit: &str) -> Result<Side> {
        let top = self.scratch.as_ref().join(&commit[..commit.len().min(12)]);
        let (_worktree, title) = (Some(repository.check_out(commit, &top)?), short_commit(commit).to_owned());
        self.built(Side { title, folder: top.join(&repository.prefix), _worktree })
    }

    fn built(&self, side: Side) -> Result<Side> {
        self.build.iter().try_for_each(|script| side.build(script)).map(|()| side)
    }

    /// `keep` gets each round once it is finished.
    pub fn measure(&self, new: &Side, base: &Side, keep: Option<&Path>) -> Result<Measured> {
        let folder = keep.map_or_else(|| Ok(tempfile::tempdir_in(&self.scratch)?.keep()), std::path::absolute)?;
        let mut rounds = Vec::new();
        loop {
            let number = rounds.len() as u32 + 1;
            rounds.push(self.round([new, base], number, &folder, keep.is_some())?);
            let (candidate, baselines) = Candidate::of_rounds(rounds).context("no round was recorded")?;
            let comparison = candidate.compare(&baselines, &self.settings);
            output::warn(format!(
                "round {number} of at most {}: {}",
                self.max_rounds,
                words::comparison::so_far(&comparison)
            ));
            if number >= self.max_rounds || comparison.rounds.is_some_and(|rounds| rounds.is_settled) {
                return Ok(Measured { candidate, baselines, comparison });
            }
            rounds = candidate.into_rounds(baselines);
        }
    }

    fn round(&self, sides: [&Side; 2], number: u32, folder: &Path, is_kept: bool) -> Result<(Run, Run)> {
        let round = Temporary::at(kept::round(folder, number));
        // Each side goes first in every other round, so that a machine which warms up or drifts favours neither.
        for at in if number % 2 == 1 { [1, 0] } else { [0, 1] } {
            let recording = round.path().join(kept::SIDES[at]);
            let _unless_kept = (!is_kept).then(|| Temporary::at(recording.clone()));
            let run = sides[at].record(&self.record, &recording, &self.settings)?;
            run.write_wlp(&kept::file(round.path(), kept::SIDES[at]))?;
        }
        // From the files, so that no events stay in memory.
        let [run, baseline] = kept::SIDES.map(|side| Run::load(&[kept::file(round.path(), side)], &self.settings));
        round.keep();
        Ok((run?, baseline?))
    }
}
