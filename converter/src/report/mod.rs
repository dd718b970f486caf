//! Pages: the viewer, with a run's data inside it or beside it.

mod budget;
mod pieces;
mod shell;

use std::collections::HashMap;

use anyhow::Result;
pub use budget::typical_step;
use bytesize::ByteSize;
pub use pieces::{cut, deflated};
use shell::Block;
pub use shell::{blank, hosted, viewer_files};
use warplens_present::units;
use warplens_site::page;
use warplens_site::page::{Location, Manifest, Piece, Pieces};
use warplens_verdict::Comparison;
use warplens_verdict::scaling::Study;

use crate::Run;

/// What most mail servers let one attach to a message.
pub const DEFAULT_MAX_SIZE: ByteSize = ByteSize::mb(25);
const PIECE_BYTES: usize = 256 << 10;
/// Allows for the markup and manifest entry of each piece, and base64's four bytes for every three.
const PAGE_BYTES_PER_BYTE: f64 = 1.335;
/// Allows the same for the short pieces that every file has.
const MARKUP_BYTES: usize = 2_000;
/// The most of the room for profiles that the baseline may take.
const BASELINE_SHARE: f64 = 0.25;

/// What the page of one run shows.
pub struct Report<'a> {
    pub run: &'a Run,
    pub title: Option<String>,
    pub subtitle: Option<String>,
    pub comparison: Option<&'a Comparison>,
    /// The baseline that [`Comparison::reference`] names.
    pub baseline: Option<&'a Run>,
}

pub struct OfflinePage {
    pub html: String,
    /// A sentence for the user, if the size budget cost something or could not be kept.
    pub warning: Option<String>,
}

/// A scaling study as one file that opens from disk.
pub fn study_page(study: &Study) -> Result<String> {
    let (id, bytes) = ("study".to_owned(), pieces::deflate(&study.encode())?);
    let comparison = Some(vec![Piece { length: bytes.len() as u64, location: Location::Element(id.clone()) }]);
    let manifest = Manifest::Report(Box::new(page::Report { comparison, ..page::Report::default() }));
    shell::self_contained("Scaling · warplens", &manifest, &[Block { id, bytes: &bytes }], &[])
}

impl Report<'_> {
    /// One file that opens from disk. To stay within `max_size` it gives up events, but never tables.
    pub fn offline(&self, max_size: ByteSize) -> Result<OfflinePage> {
        let max_bytes = max_size.as_u64();
        let comparison = self.comparison.map(deflated).transpose()?;
        let frame = shell::self_contained(&self.window_title(), &self.manifest(Vec::new(), None, None), &[], &[])?;
        let free = max_bytes.saturating_sub((frame.len() + MARKUP_BYTES) as u64) as f64 / PAGE_BYTES_PER_BYTE;
        let room = (free as usize).saturating_sub(comparison.as_ref().map_or(0, Vec::len));
        let baseline_room = (room as f64 * BASELINE_SHARE) as usize;
        let baseline = self.baseline.map(|baseline| typical_step(baseline, baseline_room)).transpose()?;
        let run =
            budget::fit(self.run, room.saturating_sub(baseline.as_ref().map_or(0, |baseline| baseline.wlp.len())))?;

        let (mut early, mut late) = (Vec::new(), Vec::new());
        let baseline_wlp = baseline.as_ref().map(|baseline| &*baseline.wlp);
        let manifest = self.place(&run.wlp, comparison.as_deref(), baseline_wlp, |id, bytes| {
            let is_first_screen = id == "run-0" || id == "comparison-0";
            if is_first_screen { &mut early } else { &mut late }.push(Block { id: id.clone(), bytes });
            Location::Element(id)
        })?;
        let html = shell::self_contained(&self.window_title(), &manifest, &early, &late)?;

        let [size, budget] = [html.len() as f64, max_bytes as f64].map(units::bytes);
        let warning = if html.len() as u64 > max_bytes {
            Some(format!(
                "the viewer and the tables alone take {size}, over the budget of {budget}: the page has no timeline"
            ))
        } else {
            run.kept.map(|kept| format!("to stay within {budget}, the page keeps every table and {kept}"))
        };
        Ok(OfflinePage { html, warning })
    }

    /// The same report at any size, as `index.html` and the files that it fetches, by their paths.
    pub fn files(&self) -> Result<HashMap<String, Vec<u8>>> {
        let mut files = HashMap::from(viewer_files().map(|file| (file.path, file.bytes.to_vec())));
        let comparison = self.comparison.map(deflated).transpose()?;
        let baseline = self.baseline.map(Run::wlp).transpose()?;
        let manifest = self.place(&self.run.wlp()?, comparison.as_deref(), baseline.as_deref(), |id, bytes| {
            files.insert(id.clone(), bytes.to_vec());
            Location::Url(id)
        })?;
        files.insert("index.html".to_owned(), hosted(&self.window_title(), &manifest)?.into_bytes());
        Ok(files)
    }

    /// Hands each piece to `put` with a name of its own, and lists where they went.
    fn place<'a>(
        &self,
        run: &'a [u8],
        comparison: Option<&'a [u8]>,
        baseline: Option<&'a [u8]>,
        mut put: impl FnMut(String, &'a [u8]) -> Location,
    ) -> Result<Manifest> {
        let mut put_all = |file: &str, pieces: Vec<&'a [u8]>| -> Pieces {
            let place = |(index, bytes): (usize, &'a [u8])| Piece {
                length: bytes.len() as u64,
                location: put(format!("{file}-{index}"), bytes),
            };
            pieces.into_iter().enumerate().map(place).collect()
        };
        let run = put_all("run", cut(run, PIECE_BYTES)?);
        let comparison = comparison.map(|bytes| put_all("comparison", vec![bytes]));
        let baseline = baseline.map(|wlp| cut(wlp, PIECE_BYTES)).transpose()?.map(|pieces| put_all("baseline", pieces));
        Ok(self.manifest(run, comparison, baseline))
    }

    fn manifest(&self, run: Pieces, comparison: Option<Pieces>, baseline: Option<Pieces>) -> Manifest {
        let (title, subtitle) = (self.title.clone(), self.subtitle.clone());
        Manifest::Report(Box::new(page::Report { title, subtitle, run, comparison, baseline }))
    }

    fn window_title(&self) -> String {
        let name = self.title.as_ref().or(self.run.summary.run.programs.first());
        name.map_or_else(|| "warplens".to_owned(), |name| format!("{name} · warplens"))
    }
}
