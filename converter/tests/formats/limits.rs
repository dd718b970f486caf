//! A file past a limit is refused before it has cost much memory or time.

use std::borrow::Cow;
use std::io::Write;
use std::process::Command;

use flate2::write::DeflateEncoder;
use warplens::{Run, Settings};
use warplens_profile::wlp;

use crate::common::{Expect, fixture};
use crate::harness::{Folder, files, gzipped};

const MEMORY_KIB: u32 = 400_000;
/// Processor time, which a busy machine does not stretch.
const CPU_SECONDS: u32 = 20;

/// Why `export`, which needs every event, refuses a file. Past either cap it would be killed instead.
fn capped_refusal(name: &str, bytes: Vec<u8>) -> String {
    let folder = Folder::new().with(name, bytes);
    let script = format!(r#"ulimit -d {MEMORY_KIB} && ulimit -t {CPU_SECONDS} && exec "$@""#);
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_warplens"), "export", name, "-o", "out.json"]);
    // The stack of each thread counts as memory.
    command.env("RAYON_NUM_THREADS", "2").current_dir(folder.path()).is_refused()
}

fn csv(rows: u32, row: fn(u32) -> String) -> Vec<u8> {
    let header = "Kernel_Name,Agent_Id,Queue_Id,PID,Start_Timestamp,End_Timestamp\n";
    [header.to_owned()].into_iter().chain((0..rows).map(row)).collect::<String>().into_bytes()
}

fn wlp_with_a_huge_head() -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&vec![0; 32 << 20]).unwrap();
    let (head, mut crc) = (encoder.finish().unwrap(), flate2::Crc::new());
    crc.update(&head);
    let numbers = [wlp::FORMAT_VERSION, head.len() as u32, crc.sum()].map(u32::to_le_bytes).concat();
    [&wlp::MAGIC[..], &numbers, &head].concat()
}

fn wlp_that_claims_a_trillion_events() -> Vec<u8> {
    let bytes = Run::load(&[fixture("rocm/rocprofv3-csv")], &Settings::default()).unwrap().wlp().unwrap().to_vec();
    let file = wlp::File::open(&bytes).unwrap();
    let mut parts: Vec<Cow<wlp::EncodedPart>> = file.encoded_parts().unwrap().into_iter().map(Cow::Owned).collect();
    parts[0].to_mut().entry.tracks[0].events = 1 << 40;
    let figures = wlp::EncodedSummary { headline: file.head.headline.clone(), summary: file.summary().unwrap() };
    wlp::assemble(wlp::Timeline::Whole(&parts), &file.head.diagnostics, &figures)
}

#[test]
fn refusals() {
    let start = r#"{"traceEvents":[],"other":"#;
    let cases = [
        // Gzip members may follow each other, which makes a large file quickly.
        ("bomb.db.gz", [gzipped(b"SQLite format 3\0"), gzipped(&vec![0; 4 << 20]).repeat(500)].concat()),
        ("line.csv", csv(1, |_| "x".repeat(17 << 20))),
        ("value.json", format!("{start}\"{}\"}}", "x".repeat(21 << 20)).into_bytes()),
        ("packet.pftrace", [&files("rocm/rocprofv3-perfetto")[0].1[..], b"\x0a\xff\xff\xff\x7f"].concat()),
        ("deep.json", format!("{start}{}", r#"{"a":"#.repeat(10_000)).into_bytes()),
        ("processes.csv", csv(17_000, |id| format!("k,0,0,{id},1,2\n"))),
        ("gpus.csv", csv(2_000, |id| format!("k,{id},0,1,1,2\n"))),
        ("queues.csv", csv(101_000, |id| format!("k,0,{id},1,1,2\n"))),
        ("head.wlp", wlp_with_a_huge_head()),
        ("events.wlp", wlp_that_claims_a_trillion_events()),
    ];
    let messages = cases.map(|(name, bytes)| capped_refusal(name, bytes)).concat();
    insta::assert_snapshot!(messages);
}
