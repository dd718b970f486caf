//! `.wlp` files and comparisons, as pieces of a site.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::DeflateDecoder;
use warplens_analysis::Summary;
use warplens_profile::wlp::{self, EncodedSummary, Timeline};
use warplens_site::page::{Location, Piece, Pieces};
use warplens_site::{Id, KEPT_PIECES};
use warplens_verdict::Comparison;

use super::{Site, hash};
use crate::{Run, Settings, report};

/// Pages serves whole files only. This size makes few files, and still loads quickly.
const PIECE_BYTES: usize = 1 << 20;
const MAX_COMPARISON_BYTES: u64 = 1 << 30;

pub(super) const TIMELINES: &str = "timelines";

/// A piece of a timeline. Its path tells its size, so that a budget can be kept without downloading it.
pub(super) struct TimelinePiece {
    pub timeline: Id,
    pub from: u64,
    pub to: u64,
}

impl TimelinePiece {
    pub fn path(&self) -> String {
        format!("{TIMELINES}/{}/{}-{}-{}.bin", self.timeline.shard(), self.timeline, self.from, self.to)
    }

    /// `None` for a file that warplens did not write.
    pub fn parse(path: &str) -> Option<TimelinePiece> {
        let mut parts = path.rsplit('/').next()?.strip_suffix(".bin")?.split('-');
        let timeline = parts.next()?.parse().ok()?;
        let piece = TimelinePiece { timeline, from: parts.next()?.parse().ok()?, to: parts.next()?.parse().ok()? };
        (piece.path() == path && piece.from <= piece.to).then_some(piece)
    }
}

impl Site<'_> {
    /// Stores what the site does not have yet of a `.wlp` file. Gives the id of its timeline, and its pieces.
    pub(super) fn write_profile(&mut self, wlp: &[u8]) -> Result<(Id, Pieces)> {
        let (timeline, mut pieces, mut from) = (hash(&[wlp]), Vec::new(), 0);
        for (index, bytes) in report::cut(wlp, PIECE_BYTES)?.into_iter().enumerate() {
            let length = bytes.len() as u64;
            if index < KEPT_PIECES {
                pieces.push(self.keep_piece(bytes)?);
            } else {
                let path = TimelinePiece { timeline, from, to: from + length }.path();
                if !self.store.contains(&path) {
                    self.store.write(&path, bytes)?;
                }
                pieces.push(Piece { length, location: Location::Url(path) });
            }
            from += length;
        }
        Ok((timeline, pieces))
    }

    pub(super) fn write_comparison(&mut self, comparison: &Comparison) -> Result<Pieces> {
        Ok(vec![self.keep_piece(&report::deflated(comparison)?)?])
    }

    /// A run's tables. Its events are read only if the tables must be computed again.
    pub(super) fn read_profile(&self, pieces: &[Piece], settings: &Settings) -> Result<Run> {
        let start = self.join(&pieces[..KEPT_PIECES.min(pieces.len())])?;
        let file = wlp::File::open(&start)?;
        let headline = Summary::decode(&file.head.headline, &file.head.diagnostics).ok();
        let fits = |stored: Summary| settings.are_met_by(&stored) && stored.requested_step == settings.analysis.step;
        let has_timeline = || pieces.iter().all(|piece| path_of(piece).is_ok_and(|path| self.store.contains(path)));
        if !headline.is_some_and(fits) && has_timeline() {
            return Run::from_wlp(self.join(pieces)?, settings);
        }
        let figures = EncodedSummary { headline: file.head.headline.clone(), summary: file.summary()? };
        Run::from_wlp(wlp::assemble(Timeline::None, &file.head.diagnostics, &figures), settings)
    }

    pub(super) fn read_comparison(&self, pieces: &[Piece]) -> Result<Comparison> {
        let mut encoded = Vec::new();
        DeflateDecoder::new(&self.join(pieces)?[..]).take(MAX_COMPARISON_BYTES).read_to_end(&mut encoded)?;
        Comparison::decode(&encoded).context("its comparison is damaged")
    }

    fn keep_piece(&mut self, bytes: &[u8]) -> Result<Piece> {
        let id = hash(&[bytes]);
        let path = format!("data/{}/{id}.bin", id.shard());
        self.keep(&path, bytes)?;
        Ok(Piece { length: bytes.len() as u64, location: Location::Url(path) })
    }

    fn join(&self, pieces: &[Piece]) -> Result<Vec<u8>> {
        let read = |piece| self.read(path_of(piece)?);
        Ok(pieces.iter().map(read).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Checked, because it comes from a file that others can write.
fn path_of(piece: &Piece) -> Result<&str> {
    let Location::Url(path) = &piece.location else { bail!("a piece has no path") };
    ensure!(path.split('/').all(|part| !part.is_empty() && part != ".."), "the path {path} leads out of the site");
    Ok(path)
}
