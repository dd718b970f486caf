//! A folder of finished rounds: `round-01` and so on, each with `new.wlp`, `base.wlp` and the recordings behind them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::candidate::Candidate;
use crate::{Run, Settings};

/// The names of the run's and the baseline's folder in a round.
pub const SIDES: [&str; 2] = ["new", "base"];

pub fn round(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("round-{number:02}"))
}

pub fn file(round: &Path, side: &str) -> PathBuf {
    round.join(side).with_extension("wlp")
}

/// Rounds of another time or commit must not be paired with new ones.
pub fn refuse_used(folder: &Path) -> Result<()> {
    ensure!(!round(folder, 1).exists(), "{} holds rounds already: give --keep a new folder", folder.display());
    Ok(())
}

/// The run and its baselines.
pub fn load(folder: &Path, settings: &Settings) -> Result<(Candidate, Vec<Run>)> {
    let read = |round: PathBuf| {
        let [run, baseline] = SIDES.map(|side| Run::load(&[file(&round, side)], settings));
        Ok((run?, baseline?))
    };
    let is_finished = |round: &PathBuf| SIDES.iter().all(|side| file(round, side).exists());
    let rounds = (1..).map(|number| round(folder, number)).take_while(is_finished).map(read).collect::<Result<_>>()?;
    Candidate::of_rounds(rounds)
        .with_context(|| format!("{} holds no rounds of `warplens measure --keep`", folder.display()))
}
