//! The `.wlp` files in `fixtures/compat/wlp` were written by earlier releases, and must open whole in all later ones.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use warplens::{Run, Settings};
use warplens_analysis::{Options, Summary, Table, analyse};
use warplens_present::words;
use warplens_profile::{Profile, stable_hash, wlp};

use crate::common::{Expect, fixture, warplens};

fn stored() -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(fixture("compat/wlp")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Changes if any event's rank, thread, name, time, link or size does, or any counter's value.
fn digest(profile: &Profile) -> u64 {
    let mut text = String::new();
    for part in &profile.parts {
        for track in &part.tracks {
            text += &format!(
                "{} {} {}\n",
                part.process.title(),
                part.process.owner_title(track.owner),
                part.process.offset_ns
            );
            for span in track.spans.iter() {
                let (name, bytes) = (part.dictionary.name(span.label), part.dictionary.detail(span.label).bytes());
                text += &format!("{name} {} {} {} {bytes:?}\n", span.start, span.end, span.link.0);
            }
        }
        part.counters
            .iter()
            .for_each(|counter| text += &format!("{} {:?} {:?}\n", counter.name, counter.times, counter.values));
    }
    stable_hash(&text)
}

#[test]
fn each_has_all_its_events_and_tables() {
    let describe = |path: &PathBuf| {
        let run = Run::load(std::slice::from_ref(path), &Settings::default()).unwrap();
        let profile = run.profile().unwrap();
        let again = analyse(&profile.clone().into_lazy_parts(), &Options::default()).unwrap();
        let mut text = format!(
            "{}: {} events, digest {:016x}\n",
            path.file_name().unwrap().display(),
            profile.event_count(),
            digest(&profile)
        );
        for table in [
            Table::Kernels,
            Table::Graphs,
            Table::Ranges,
            Table::Memory,
            Table::Mpi,
            Table::Api,
            Table::Offload,
            Table::Functions,
        ] {
            let [stored, computed] = [&run.summary, &again]
                .map(|summary| summary.whole.rows(table).iter().map(|row| row.total_ns).sum::<u64>());
            assert_eq!(stored, computed);
            text.extend((stored > 0).then(|| format!("  {}: {stored} ns\n", table.name())));
        }
        text
    };
    insta::assert_snapshot!(stored().iter().map(describe).collect::<String>());
}

#[test]
fn one_still_serves_as_a_baseline() {
    let baseline = fixture("compat/wlp/0.1.0-euler-mpi.wlp");
    let result = warplens("diff")
        .arg(fixture("nsys/euler-mpi/slow-rank2"))
        .arg("--baseline")
        .arg(baseline)
        .args(["--format", "json"])
        .json();
    assert_eq!(result["verdict"], "regressed");
}

#[test]
fn each_compares_with_and_without_its_events() {
    let folder = tempfile::tempdir().unwrap();
    for path in stored() {
        let (bytes, bare) = (fs::read(&path).unwrap(), folder.path().join("bare.wlp"));
        let file = wlp::File::open(&bytes).unwrap();
        let figures = wlp::EncodedSummary { headline: file.head.headline.clone(), summary: file.summary().unwrap() };
        fs::write(&bare, wlp::assemble(wlp::Timeline::None, &file.head.diagnostics, &figures)).unwrap();
        let verdict = |run: &PathBuf, baseline: &PathBuf| {
            warplens("diff").arg(run).arg("--baseline").arg(baseline).args(["--format", "json"]).json()["verdict"]
                .clone()
        };
        for (run, baseline) in [(&path, &path), (&path, &bare), (&bare, &path), (&bare, &bare)] {
            assert_eq!(verdict(run, baseline), "unchanged", "{}", path.display());
        }
        if path.ends_with("0.1.0-euler-mpi.wlp") {
            assert_eq!(verdict(&fixture("nsys/euler-mpi/slow-rank2"), &bare), "regressed");
        }
    }
}

/// A field that was renamed or dropped would load as `None` or its default, and be written back otherwise.
#[test]
fn every_stored_field_is_still_read() {
    fn assert_kept(stored: &Value, again: &Value, place: &str) {
        match (stored, again) {
            (Value::Object(stored), Value::Object(again)) => {
                for (field, value) in stored {
                    assert_kept(value, again.get(field).unwrap_or(&Value::Null), &format!("{place}.{field}"));
                }
            }
            (Value::Array(stored), Value::Array(again)) if stored.len() == again.len() => {
                stored.iter().zip(again).for_each(|(stored, again)| assert_kept(stored, again, place));
            }
            (Value::Array(stored), Value::Null) if stored.is_empty() => {}
            _ => assert_eq!(stored, again, "{place}"),
        }
    }
    let untyped = |packed: &[u8]| json!(rmpv::decode::read_value(&mut &packed[..]).unwrap());
    for path in stored() {
        let bytes = fs::read(&path).unwrap();
        let file = wlp::File::open(&bytes).unwrap();
        let section = |section: wlp::Section| {
            untyped(&section.inflate(&bytes[section.range().start as usize..section.range().end as usize]).unwrap())
        };
        let (directory, profile) = (section(file.head.directory.unwrap()), file.profile().unwrap());
        for (at, (entry, part)) in file.directory().unwrap().parts.iter().zip(&profile.parts).enumerate() {
            let catalog = section(entry.catalog);
            let mut stored = directory["parts"][at].clone();
            stored["catalog"] = json!(entry.catalog);
            assert_kept(&stored, &json!(entry), "part");
            assert_kept(&catalog["dictionary"], &json!(part.dictionary), "dictionary");
            assert_kept(&catalog["totals"], &json!(part.totals), "totals");
        }
        let analysis = Summary::decode(&file.summary().unwrap(), &file.head.diagnostics).unwrap();
        let (stored, mut again) = (section(file.head.summary), untyped(&analysis.encode().summary)["value"].clone());
        // These two have moved.
        let sizes = analysis.flow.collectives.iter().map(|it| (it.name.clone(), json!([it.count, it.bytes])));
        again["flow"]["messages"]["collectives"] = Value::Object(sizes.collect());
        again["flow"]["messages"]["missing_ranks"] = json!(analysis.run.missing_ranks());
        let (summary, facts, main) = (&stored["summary"], &stored["facts"], &again["loops"][0]);
        for field in ["requested_step", "breakdown", "whole", "ranks", "icicle", "overview"] {
            assert_kept(&summary[field], &again[field], field);
        }
        assert_kept(&summary["steps"], &main["steps"], "steps");
        assert_kept(&summary["steady"], &main["tables"], "steady");
        for field in ["rules", "metrics", "sources", "gpu", "occupancy", "counters", "flow"] {
            assert!(facts.is_null() || facts.get(field).is_some());
            facts.get(field).into_iter().for_each(|stored| assert_kept(stored, &again[field], field));
        }
        let mut run = summary["run"].clone();
        run["notes"] = run["notes"].as_array().unwrap().iter().map(|text| json!({ "Worded": text })).collect();
        assert_kept(&run, &again["run"], "run");
        let shown: Vec<String> = analysis.findings.iter().map(words::findings::sentence).collect();
        assert!(
            summary["findings"].as_array().unwrap().iter().all(|old| shown.iter().any(|text| old["text"] == *text))
        );
        facts.get("observations").into_iter().for_each(|stored| assert_kept(stored, &again["findings"], "findings"));
    }
}
