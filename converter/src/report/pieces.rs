//! Cuts files into the pieces that the viewer decodes or fetches one at a time.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use warplens_profile::wlp::{self, Catalog, Head};
use warplens_verdict::Comparison;

/// Cuts a `.wlp` file between sections: the head, the summary, then as many sections as fit in `piece_bytes`.
pub fn cut(wlp: &[u8], piece_bytes: usize) -> Result<Vec<&[u8]>> {
    let file = wlp::File::open(wlp)?;
    let (head_end, summary_end) = (Head::end(wlp)?, file.head.summary.range().end);
    let mut ends = vec![head_end, summary_end];
    let (mut piece_start, mut previous) = (summary_end, summary_end);
    for end in later_section_ends(wlp, &file)? {
        if end.saturating_sub(piece_start) > piece_bytes as u64 && previous > piece_start {
            ends.push(previous);
            piece_start = previous;
        }
        previous = end;
    }
    if previous > piece_start {
        ends.push(previous);
    }
    let starts = std::iter::once(0).chain(ends.iter().copied());
    starts.zip(&ends).map(|(start, &end)| slice(wlp, start..end)).collect()
}

/// A comparison as the viewer reads it.
pub fn deflated(comparison: &Comparison) -> Result<Vec<u8>> {
    deflate(&comparison.encode())
}

pub fn deflate(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

/// Where the directory and each catalog and chunk end, in order.
fn later_section_ends(wlp: &[u8], file: &wlp::File<'_>) -> Result<Vec<u64>> {
    let mut sections = Vec::from_iter(file.head.directory);
    let mut ends = Vec::new();
    for part in file.directory()?.parts {
        // A part's last section may be its annex, or one that a later version added.
        ends.push(part.catalog.offset + part.length);
        let catalog = Catalog::decode(&part, slice(wlp, part.catalog.range())?)?;
        sections.push(part.catalog);
        sections.extend(catalog.chunks.iter().flatten().map(|chunk| chunk.section));
        sections.extend(catalog.series.iter().flatten().map(|series| series.section));
    }
    ends.extend(sections.iter().map(|section| section.range().end));
    ends.sort_unstable();
    ends.dedup();
    Ok(ends)
}

fn slice(wlp: &[u8], range: std::ops::Range<u64>) -> Result<&[u8]> {
    Ok(wlp.get(range.start as usize..range.end as usize).ok_or(wlp::Error::Truncated)?)
}

#[test]
fn pieces_are_bounded_and_no_section_spans_two() {
    let mut builder = warplens_profile::ProfileBuilder::default();
    for pid in 0..20 {
        let process = builder.process(pid);
        let (thread, label) = (process.thread(1), process.label("step", warplens_profile::Detail::RANGE));
        (0..300).for_each(|index| process.push(thread, label, index * 1000, index * 1000 + index * index % 997, None));
    }
    let bytes = wlp::write(&builder.finish(), &wlp::EncodedSummary::default());
    let file = wlp::File::open(&bytes).unwrap();

    let pieces = cut(&bytes, 2000).unwrap();

    assert_eq!(pieces.concat(), bytes);
    let ends: Vec<u64> = (1..=pieces.len()).map(|count| pieces[..count].concat().len() as u64).collect();
    assert_eq!(ends[..2], [Head::end(&bytes).unwrap(), file.head.summary.range().end]);
    let sections = later_section_ends(&bytes, &file).unwrap();
    assert!(ends[2..].iter().all(|end| sections.contains(end)));
    assert!(pieces.len() > 5 && pieces.len() < sections.len() && pieces.iter().all(|piece| piece.len() <= 2000));
    assert!(cut(&bytes[..bytes.len() - 1], 2000).is_err());
}
