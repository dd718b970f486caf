//! `.wlp` files as inputs.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::tempdir;
use warplens_analysis::Summary;
use warplens_profile::wlp::{self, EncodedSummary, Timeline};

use crate::common::{Expect, rows, warplens};
use crate::{convert, edited, trace};

fn everything(input: &Path, flags: &[&str]) -> String {
    warplens("stats").arg(input).args(["--format", "json"]).args(flags).succeeds()
}

/// A copy of a file with other `figures`, and with or without its events.
fn reassembled(path: &Path, figures: impl FnOnce(EncodedSummary) -> EncodedSummary, keep_events: bool) -> PathBuf {
    let bytes = fs::read(path).unwrap();
    let file = wlp::File::open(&bytes).unwrap();
    let figures = figures(EncodedSummary { headline: file.head.headline.clone(), summary: file.summary().unwrap() });
    let parts: Vec<_> = file.encoded_parts().unwrap().into_iter().map(Cow::Owned).collect();
    let timeline = if keep_events { Timeline::Whole(&parts) } else { Timeline::None };
    let copy = path.with_file_name("reassembled.wlp");
    fs::write(&copy, wlp::assemble(timeline, &file.head.diagnostics, &figures)).unwrap();
    copy
}

#[test]
fn a_wlp_file_gives_the_tables_of_its_trace_under_any_name_and_gzipped() {
    let folder = tempdir().unwrap();
    for name in ["features/graph-nodes", "fortran/advect-samples", "halo/base-1"] {
        let (plain, gzipped) = (convert(&trace(name), folder.path().join("artifact")), folder.path().join("a.gz"));
        let mut encoder = GzEncoder::new(File::create(&gzipped).unwrap(), Compression::fast());
        encoder.write_all(&fs::read(&plain).unwrap()).and_then(|()| encoder.try_finish()).unwrap();

        let expected = everything(&trace(name), &[]);
        assert_eq!([everything(&plain, &[]), everything(&gzipped, &[])], [expected.as_str(); 2], "{name}");
    }
}

#[test]
fn tables_for_another_step_or_exact_names_are_made_from_the_events() {
    let folder = tempdir().unwrap();
    let sql = "UPDATE NVTX_EVENTS SET text = 'step ' || rowid WHERE text = 'TIMESTEP'";
    let numbered = edited("halo/one-rank", folder.path().join("a.sqlite"), sql);
    let stored = convert(&numbered, folder.path().join("a.wlp"));

    for flags in [&["--step", "COMPUTE-RHS"][..], &["--exact-names"]] {
        assert_eq!(everything(&stored, flags), everything(&numbered, flags));
        assert_ne!(everything(&stored, flags), everything(&stored, &[]));
    }
}

#[test]
fn a_step_that_was_named_when_converting_holds() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.wlp");
    warplens("convert").arg(trace("halo/one-rank")).args(["--step", "COMPUTE-RHS", "-o"]).arg(&path).succeeds();
    for flags in [&[][..], &["--exact-names"]] {
        assert_eq!(
            warplens("stats").arg(&path).args(["--format", "json"]).args(flags).json()["step"]["name"],
            "COMPUTE-RHS"
        );
    }
}

#[test]
fn outdated_tables_are_made_again_or_shown_with_a_warning() {
    let folder = tempdir().unwrap();
    let current = convert(&trace("halo/one-rank"), folder.path().join("a.wlp"));
    let outdated = |summary: Summary| Summary { method: 2, ..summary }.encode();

    let blank = reassembled(&current, |_| outdated(Summary::default()), true);
    assert_eq!(rows("ranges", [blank]), rows("ranges", [&current]));

    let same = |stored: EncodedSummary| outdated(Summary::decode(&stored.summary, &Default::default()).unwrap());
    let outcome = warplens("stats").arg(reassembled(&current, same, false)).outcome();
    assert_eq!(outcome.stdout, warplens("stats").arg(&current).succeeds());
    assert!(outcome.stderr.contains("made by another version"), "{}", outcome.stderr);
}

#[test]
fn a_file_without_events_says_what_it_cannot_do() {
    let folder = tempdir().unwrap();
    let bare = reassembled(&convert(&trace("halo/one-rank"), folder.path().join("a.wlp")), |figures| figures, false);

    let outcome = warplens("stats").arg(&bare).args(["--step", "COMPUTE-RHS"]).outcome();
    assert!(
        outcome.stdout.contains("TIMESTEP") && outcome.stderr.contains("made for another step"),
        "{}",
        outcome.stderr
    );
    let message = warplens("export").arg(&bare).arg("-o").arg(folder.path().join("a.json")).is_refused();
    assert!(message.contains("reassembled.wlp: the .wlp file keeps its tables but not all of its events"), "{message}");
}

#[test]
fn a_wlp_file_beside_traces_is_not_read_too() {
    let folder = tempdir().unwrap();
    convert(&trace("halo/base-1"), folder.path().join("earlier.wlp"));
    let export = edited("halo/one-rank", folder.path().join("a.sqlite"), "");
    assert_eq!(rows("ranges", [folder.path()]), rows("ranges", [export]));
}
