use std::fs;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::DeflateDecoder;
use sha2::{Digest, Sha256};
use warplens_analysis::Summary;
use warplens_profile::wlp;
use warplens_site::page::{Location, Piece};
use warplens_verdict::{Comparison, Verdict};

use crate::common::{Expect, fixture, warplens};
use crate::{BASE, SPILL, between, converted, element, manifest};

/// The page, and what the command said about it.
fn report(trace: &str, flags: &[&str]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let outcome = warplens("report").arg(fixture(trace)).args(flags).current_dir(&folder).outcome();
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    (fs::read_to_string(folder.path().join("report.html")).unwrap(), outcome.stderr)
}

fn joined(html: &str, pieces: &[Piece]) -> Vec<u8> {
    let decode = |piece: &Piece| {
        let Location::Element(id) = &piece.location else { panic!("a piece lies outside the page") };
        let bytes = BASE64_STANDARD.decode(element(html, id)).unwrap();
        assert_eq!(bytes.len() as u64, piece.length);
        bytes
    };
    pieces.iter().flat_map(decode).collect()
}

#[test]
fn holds_the_whole_run_with_the_head_before_the_viewer_and_the_events_after_it() {
    let (html, _) = report(BASE, &[]);
    let pieces = manifest(&html).run;
    assert_eq!(joined(&html, &pieces), converted(BASE));

    let position = |text: &str| html.find(text).unwrap();
    assert!(position(r#"id="run-0""#) < position("<script>") && position("<script>") < position(r#"id="run-2""#));
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    assert!(report(BASE, &[]).0 == report(BASE, &[]).0);
}

#[test]
fn allows_its_own_script_and_no_request() {
    let (html, _) = report(BASE, &[]);
    let hash = BASE64_STANDARD.encode(Sha256::digest(between(&html, "<script>", "</script>")));
    assert_eq!(
        between(&html, r#""Content-Security-Policy" content=""#, "\""),
        format!(
            "default-src 'none'; script-src 'sha256-{hash}' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; \
             img-src data:; base-uri 'none'; form-action 'none'"
        )
    );
}

#[test]
fn the_viewer_does_not_name_the_folders_that_it_was_built_in() {
    let (html, _) = report(BASE, &[]);
    let [packed, mut wasm] =
        ["warplens-wasm", "warplens-unpacker"].map(|id| BASE64_STANDARD.decode(element(&html, id)).unwrap());
    let viewer_start = wasm.len();
    lzma_rust2::LzmaReader::new_mem_limit(&packed[..], u32::MAX, None).unwrap().read_to_end(&mut wasm).unwrap();
    assert!(wasm.starts_with(b"\0asm") && wasm[viewer_start..].starts_with(b"\0asm"));
    for folder in [std::env::home_dir().unwrap(), fixture("").parent().unwrap().to_owned()] {
        assert!(!String::from_utf8_lossy(&wasm).contains(&format!("{}/", folder.display())), "{folder:?}");
    }
}

#[test]
fn a_title_stays_text() {
    let title = "</title></script><!-- a & b";
    let (html, _) = report(BASE, &["--title", title]);
    assert_eq!(between(&html, "<title>", "</title>"), "&lt;/title>&lt;/script>&lt;!-- a &amp; b · warplens");
    assert_eq!(manifest(&html).title.as_deref(), Some(title));
}

#[test]
fn a_baseline_adds_the_comparison_and_its_typical_step() {
    let (html, _) = report(SPILL, &["--baseline", fixture(BASE).to_str().unwrap()]);
    let manifest = manifest(&html);

    let mut encoded = Vec::new();
    DeflateDecoder::new(&joined(&html, &manifest.comparison.unwrap())[..]).read_to_end(&mut encoded).unwrap();
    assert_eq!(Comparison::decode(&encoded).unwrap().verdict, Verdict::Regressed);

    let (kept, whole) = (joined(&html, &manifest.baseline.unwrap()), converted(BASE));
    let [kept, whole] = [&kept, &whole].map(|bytes| wlp::File::open(bytes).unwrap());
    assert_eq!(kept.summary(), whole.summary());
    let summary = Summary::decode(&whole.summary().unwrap(), &whole.head.diagnostics).unwrap();
    let steps = summary.steps().unwrap();
    let excerpt = kept.head.excerpt.unwrap();
    assert!(excerpt.contains(steps.typical) && excerpt.duration_ns() == 3 * steps.typical.duration_ns());
    let [kept, whole] = [kept, whole].map(|file| file.directory().unwrap().event_count());
    assert!(whole / 27 < kept && kept < whole / 10, "{kept} of {whole} events, in 40 steps");
}

#[test]
fn past_its_budget_it_keeps_the_tables_and_some_steady_steps() {
    let whole = converted(BASE);
    let events_bytes = whole.len() - wlp::File::open(&whole).unwrap().head.summary.range().end as usize;
    let budget = report(BASE, &[]).0.len() - events_bytes / 4;
    let (html, said) = report(BASE, &["--max-size", &budget.to_string()]);
    assert!(html.len() <= budget);
    assert!(said.contains("keeps every table and the timeline of steps") && said.contains("out of 40"), "{said}");

    let kept = joined(&html, &manifest(&html).run);
    let [kept, whole] = [&kept, &whole].map(|bytes| wlp::File::open(bytes).unwrap());
    assert_eq!(kept.summary(), whole.summary());
    let summary = Summary::decode(&whole.summary().unwrap(), &whole.head.diagnostics).unwrap();
    let steps = summary.steps().unwrap();
    let excerpt = kept.head.excerpt.unwrap();
    assert!(steps.steady.contains(excerpt) && excerpt.contains(steps.typical));
}

#[test]
fn a_budget_too_small_for_the_tables_costs_only_the_timeline() {
    let (html, said) = report(BASE, &["--max-size", "1kB"]);
    assert!(said.contains("over the budget of 1.00 kB"), "{said}");
    let kept = joined(&html, &manifest(&html).run);
    let kept = wlp::File::open(&kept).unwrap();
    assert_eq!(kept.head.directory, None);
    assert_eq!(kept.summary(), wlp::File::open(&converted(BASE)).unwrap().summary());
}

#[test]
fn bad_input_leaves_an_earlier_page_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let whole = converted(BASE);
    fs::write(folder.path().join("cut.wlp"), &whole[..whole.len() - 100]).unwrap();
    fs::write(folder.path().join("report.html"), "earlier").unwrap();

    let said = warplens("report").arg("cut.wlp").current_dir(&folder).is_refused();
    assert!(said.contains("cut.wlp"), "{said}");
    assert_eq!(fs::read_to_string(folder.path().join("report.html")).unwrap(), "earlier");
}

#[test]
fn does_not_overwrite_a_baseline() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.wlp"), converted(BASE)).unwrap();
    let flags = ["--baseline", "main.wlp", "-o", "main.wlp"];
    let said = warplens("report").arg(fixture(SPILL)).args(flags).current_dir(&folder).is_refused();
    assert!(said.contains("main.wlp is an input"), "{said}");
}
