//! Exit status 2, one sentence that names the file and the cause, and no output.

use std::fs;

use tempfile::tempdir;

use crate::common::{Expect, fixture, warplens};
use crate::{convert, edited, file_names, trace};

#[test]
fn each_refusal_names_the_file_and_the_cause() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let export = fs::read(edited("euler/cuda-only", at("whole.sqlite"), "")).unwrap();
    let wlp = fs::read(convert(&at("whole.sqlite"), at("whole.wlp"))).unwrap();
    let gzipped = fs::read(trace("euler/cuda-only")).unwrap();
    let with_byte = |at: usize, byte: u8| [&wlp[..at], &[byte], &wlp[at + 1..]].concat();
    let files = [
        ("empty.sqlite", Vec::new()),
        ("notes.txt", b"no trace\n".to_vec()),
        ("cut.sqlite", export[..20_000].to_vec()),
        ("damaged.sqlite", [&export[..100], &vec![0xa5; export.len() - 100]].concat()),
        ("cut.sqlite.gz", gzipped[..gzipped.len() / 2].to_vec()),
        ("run.qdstrm", b"\0\0\0\0\0\0\0\0NVIDIA Nsight Systems Stream 2025.3".to_vec()),
        ("run.nsys-rep", fs::read(fixture("nsys/euler/base-1.nsys-rep")).unwrap()),
        ("cut-early.wlp", wlp[..30].to_vec()),
        ("cut-late.wlp", wlp[..wlp.len() - 1].to_vec()),
        ("damaged.wlp", with_byte(wlp.len() - 5, !wlp[wlp.len() - 5])),
        ("newer.wlp", with_byte(8, 200)),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(at(name), bytes).unwrap());
    edited("euler/cuda-only", at("unknown.sqlite"), "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME start TO begun");
    let before = file_names(folder.path());

    let refusal = |arguments: &str| {
        let (subcommand, rest) = arguments.split_once(' ').unwrap();
        let mut command = warplens(subcommand);
        command.args(rest.split(' ')).current_dir(&folder).env("TMPDIR", folder.path()).env("PATH", folder.path());
        let message = command.is_refused();
        assert_eq!(message.lines().count(), 1, "{message}");
        format!("$ warplens {arguments}\n{message}")
    };
    let inputs = files.iter().map(|(name, _)| *name).chain(["unknown.sqlite", "missing.sqlite", "rank%r.sqlite"]);
    let others = [
        "convert run.nsys-rep --nsys ./missing -o out.wlp",
        "convert whole.sqlite -o ./whole.sqlite",
        "convert whole.sqlite -o notes.txt/out.wlp",
        "export . -o whole.sqlite",
        "merge whole.sqlite -o out.wlp",
        "merge whole.wlp -o whole.wlp",
        "stats cut-late.wlp",
        "stats whole.wlp --format csv",
    ];
    let commands = inputs.map(|input| format!("convert {input} -o out.wlp")).chain(others.map(str::to_owned));
    let transcript: String = commands.map(|command| refusal(&command)).collect();

    // How far a cut gzip stream inflates is up to the library.
    let is_size = |word: &str| word.len() > 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let words: Vec<&str> = transcript.split(' ').map(|word| if is_size(word) { "N" } else { word }).collect();
    insta::assert_snapshot!(words.join(" "));
    assert_eq!(file_names(folder.path()), before);
}
