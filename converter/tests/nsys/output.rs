//! What is written, and what is left when writing fails.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use tempfile::tempdir;
use warplens_analysis::{Options, analyse};
use warplens_profile::LazyPart;
use warplens_profile::wlp::EncodedPart;

use crate::common::{Expect, fixture, warplens};
use crate::{convert, edited, file_names, profile, trace};

#[test]
fn nothing_private_leaves_a_trace() {
    let folder = tempdir().unwrap();
    let private = ["canary-must-not", "gpu-node-1", "cpu-node-1", "/tmp/", "/usr/", "/opt/", "3577818a"];
    for name in ["features/graph-nodes", "fortran/advect-samples", "euler-mpi/slow-rank2/rank1"] {
        let original = fs::read(edited(name, folder.path().join("a.sqlite"), "")).unwrap();
        assert!(String::from_utf8_lossy(&original).contains(private[0]));

        // The summary is a function of the profile, so the profile is all that a .wlp file can tell.
        let stored = format!("{:?}", profile(&[convert(&trace(name), folder.path().join("a.wlp"))]));
        assert!(stored.contains("Nsight Systems"));
        assert_eq!(private.iter().find(|text| stored.contains(*text)), None, "{name}");
    }
}

#[test]
fn output_does_not_depend_on_the_number_of_threads() {
    let folder = tempdir().unwrap();
    // Row ids far apart fall into different pieces of the table.
    let sql = "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET rowid = rowid * 5000; UPDATE NVTX_EVENTS SET rowid = rowid * 5000";
    let spread = edited("features/graph-nodes", folder.path().join("a.sqlite"), sql);
    let plain = fs::read(convert(&trace("features/graph-nodes"), folder.path().join("plain.wlp"))).unwrap();

    for threads in ["1", "5"] {
        let path = folder.path().join("spread.wlp");
        warplens("convert").arg(&spread).arg("-o").arg(&path).env("RAYON_NUM_THREADS", threads).succeeds();
        assert!(fs::read(path).unwrap() == plain, "{threads} threads");
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_dash_is_standard_output() {
    let folder = tempdir().unwrap();
    let path = convert(&trace("halo/one-rank"), folder.path().join("a.wlp"));
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
    convert(&trace("halo/one-rank"), path.clone());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let exported = warplens("export").arg(&path).args(["-o", "-"]).current_dir(&folder).json();
    assert!(exported["traceEvents"].is_array());
    assert_eq!(file_names(folder.path()), ["a.wlp"]);
}

#[test]
fn a_closed_pipe_is_no_fault() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = warplens("stats").arg(trace("euler/cuda-only")).stdout(writer).outcome();
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_named() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let message = warplens("stats").arg(trace("euler/cuda-only")).stdout(full).is_refused();
    assert!(message.starts_with("warplens: cannot write to standard output: No space left"), "{message}");
}

#[test]
fn a_write_that_fails_midway_keeps_the_earlier_file() {
    let folder = tempdir().unwrap();
    let (input, output) = (edited("euler/base-1", folder.path().join("a.sqlite"), ""), folder.path().join("run.wlp"));
    fs::write(&output, "earlier").unwrap();

    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 4; exec "$@""#, "sh", env!("CARGO_BIN_EXE_warplens"), "convert"]);
    let message = limited.arg(input).arg("-o").arg(&output).is_refused();

    assert!(message.contains("cannot write") && message.contains("run.wlp: File too large"), "{message}");
    assert_eq!(fs::read(output).unwrap(), b"earlier");
    assert_eq!(file_names(folder.path()), ["a.sqlite", "run.wlp"]);
}

#[test]
fn a_read_only_folder_can_be_read_but_not_written() {
    let folder = tempdir().unwrap();
    let input = edited("euler/cuda-only", folder.path().join("a.sqlite"), "PRAGMA journal_mode = WAL");
    fs::set_permissions(&folder, Permissions::from_mode(0o555)).unwrap();

    assert!(warplens("stats").arg(&input).succeeds().contains("s_weno"));
    assert_eq!(file_names(folder.path()), ["a.sqlite"]);
    // Permissions do not bind root.
    if tempfile::tempfile_in(&folder).is_err() {
        let message = warplens("convert").arg(&input).arg("-o").arg(folder.path().join("a.wlp")).is_refused();
        assert!(message.contains("a.wlp: Permission denied"), "{message}");
    }
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn an_interruption_leaves_no_temporary_files() {
    for (signal, status) in [("INT", Some(130)), ("TERM", Some(130)), ("KILL", None)] {
        let (tools, scratch) = (tempdir().unwrap(), tempdir().unwrap());
        // A stand-in for nsys that begins its export, says so through a pipe, and goes on until warplens is gone.
        let (nsys, pipe) = (tools.path().join("nsys"), tools.path().join("pipe"));
        let script = "echo begun > \"$5\"; echo begun > \"$PIPE\"; while echo; do sleep 0.1; done";
        let mut prepare = Command::new("sh");
        prepare.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$0" > "$1" && chmod +x "$1" && mkfifo "$2""#, script]);
        prepare.args([&nsys, &pipe]).succeeds();

        let mut command = warplens("convert");
        command
            .arg(fixture("nsys/euler/base-1.nsys-rep"))
            .arg("--nsys")
            .arg(&nsys)
            .arg("-o")
            .arg(scratch.path().join("a.wlp"));
        let mut child =
            command.env("TMPDIR", scratch.path()).env("PIPE", &pipe).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(File::open(&pipe).unwrap()).read_line(&mut String::new()).unwrap();
        assert_eq!(file_names(scratch.path()).len(), 1);
        Command::new("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]).succeeds();

        // Whatever cleans up after a killed program holds this pipe until it is done.
        let mut said = String::new();
        child.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        assert_eq!((child.wait().unwrap().code(), said.as_str()), (status, ""));
        assert_eq!(file_names(scratch.path()), [""; 0]);
    }
}

#[test]
fn a_run_that_is_analysed_part_by_part_gets_the_same_figures() {
    for input in [fixture("nsys/euler-mpi/slow-rank2"), trace("halo/slow-rank0"), trace("fortran/advect-samples")] {
        let (whole, options) = (profile(&[input]), Options::default());
        let encoded: Vec<_> =
            EncodedPart::all(&whole).into_iter().map(|part| LazyPart::Encoded(part.into_owned())).collect();
        assert!(analyse(&encoded, &options).unwrap() == analyse(&whole.into_lazy_parts(), &options).unwrap());
    }
}
