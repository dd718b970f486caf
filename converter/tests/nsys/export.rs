//! Chrome JSON and CSV.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;

use flate2::read::GzDecoder;
use serde_json::Value;
use tempfile::tempdir;

use crate::common::{Expect, rows, warplens};
use crate::{profile, trace};

#[test]
fn every_event_is_exported_so_that_perfetto_keeps_it() {
    let folder = tempdir().unwrap();
    let (input, path) = (trace("features/graph-nodes"), folder.path().join("trace.json.gz"));
    warplens("export").arg(&input).arg("-o").arg(&path).succeeds();
    let json: Value = serde_json::from_reader(BufReader::new(GzDecoder::new(File::open(path).unwrap()))).unwrap();
    let of_phase = |phase| json["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == phase);

    assert_eq!((of_phase("X").count() + of_phase("i").count()) as u64, profile(&[input]).event_count());
    // Kernels, copies and fills each have an arrow from their launch.
    assert_eq!([of_phase("s").count(), of_phase("f").count()], [218 + 71 + 13; 2]);
    assert_eq!(of_phase("C").count(), 4);
    assert!(of_phase("X").any(|event| event["name"] == "comma, \"quote\"\nnewline"));

    let mut open_ends: BTreeMap<Option<u64>, Vec<i64>> = BTreeMap::new();
    for event in of_phase("X") {
        let [start, duration] = ["ts", "dur"].map(|field| (event[field].as_f64().unwrap() * 1e3).round() as i64);
        let open = open_ends.entry(event["tid"].as_u64()).or_default();
        open.retain(|&end| end > start);
        assert!(open.iter().all(|&end| start + duration <= end), "{event} does not nest");
        open.push(start + duration);
    }
}

#[test]
fn csv_has_a_row_an_event_with_its_rank_step_and_range() {
    let folder = tempdir().unwrap();
    let (input, path) = (trace("euler-mpi/one-file"), folder.path().join("events.csv"));
    warplens("export").arg(&input).arg("-o").arg(&path).succeeds();
    let events: Vec<BTreeMap<String, String>> =
        csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect();

    assert_eq!(events.len() as u64, profile(std::slice::from_ref(&input)).event_count());
    let kernels = || events.iter().filter(|event| event["kind"] == "kernel");
    let total_ns: u64 = kernels().map(|event| event["duration_ns"].parse::<u64>().unwrap()).sum();
    assert_eq!(total_ns, rows("kernels", [input]).iter().map(|row| row["total_ns"].as_u64().unwrap()).sum::<u64>());
    let weno = || kernels().filter(|event| event["name"].contains("s_weno"));
    let distinct = |column: &str| weno().map(|event| event[column].as_str()).collect::<BTreeSet<_>>();
    assert_eq!((distinct("rank").len(), distinct("step").len()), (4, 20));
    assert_eq!(distinct("range"), ["RHS-WENO"].into());
}
