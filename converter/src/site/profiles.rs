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
const MAX_PROFILE_BYTES: u64 = 4 << 30;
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
        let tables = self.read_tables(pieces)?;
        let is_needed = !serves(&tables, settings) && self.has_timeline(pieces);
        Run::from_wlp(if is_needed { self.join(pieces)? } else { tables }, settings)
    }

    /// A `.wlp` file without events.
    pub(super) fn read_tables(&self, pieces: &[Piece]) -> Result<Vec<u8>> {
        let start = self.join(&pieces[..KEPT_PIECES.min(pieces.len())])?;
        let file = wlp::File::open(&start)?;
        let figures = EncodedSummary { headline: file.head.headline.clone(), summary: file.summary()? };
        Ok(wlp::assemble(Timeline::None, &file.head.diagnostics, &figures))
    }

    pub(super) fn has_timeline(&self, pieces: &[Piece]) -> bool {
        pieces.iter().skip(KEPT_PIECES).all(|piece| path_of(piece).is_ok_and(|path| self.store.contains(path)))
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

    pub(super) fn join(&self, pieces: &[Piece]) -> Result<Vec<u8>> {
        let total = pieces.iter().fold(0, |sum: u64, piece| sum.saturating_add(piece.length));
        ensure!(total <= MAX_PROFILE_BYTES, "its record gives it more bytes than a site can hold");
        let mut joined = Vec::new();
        for piece in pieces {
            let (path, bytes) = path_of(piece).and_then(|path| Ok((path, self.read(path)?)))?;
            ensure!(bytes.len() as u64 == piece.length, "{} is cut off or damaged", self.store.describe(path));
            joined.extend(bytes);
        }
        Ok(joined)
    }
}

/// Whether the tables of a `.wlp` file are those that `settings` ask for.
pub(super) fn serves(wlp: &[u8], settings: &Settings) -> bool {
    let head = wlp::Head::decode(wlp).ok();
    head.and_then(|head| Summary::decode(&head.headline, &head.diagnostics).ok())
        .is_some_and(|it| settings.are_met_by(&it))
}

/// Checked, because it comes from a file that others can write.
fn path_of(piece: &Piece) -> Result<&str> {
    let Location::Url(path) = &piece.location else { bail!("a piece has no path") };
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"-.".contains(&it))
    };
    ensure!(path.split('/').all(is_plain), "the path {path} leads out of the site");
    Ok(path)
}
