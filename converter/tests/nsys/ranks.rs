//! Several traces as the ranks of one run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::tempdir;
use warplens_profile::{Alignment, Part, Profile, RankSource, TrackKind, Window};

use crate::common::{Expect, fixture, mpich, rows, warplens};
use crate::{convert, edited, profile, says, trace};

const WITHOUT_RANK: &str = "
    DROP TABLE MPI_RANKS; DELETE FROM NVTX_EVENTS WHERE eventType = 39;
    DELETE FROM META_DATA_CAPTURE WHERE value LIKE 'PMI_RANK=%';";
const WITHOUT_COLLECTIVES: &str = "DROP TABLE MPI_COLLECTIVES_EVENTS;";

/// The two ranks of `halo/slow-rank1`, each under a name and with a change.
fn halo(folder: &Path, ranks: [(&str, &str); 2]) -> Vec<PathBuf> {
    let rank = |(number, (name, sql))| edited(&format!("halo/slow-rank1/rank{number}"), folder.join(name), sql);
    ranks.into_iter().enumerate().map(rank).collect()
}

fn ranks(profile: &Profile) -> Vec<(u32, RankSource)> {
    profile.parts.iter().filter_map(|part| part.process.rank).map(|rank| (rank.number, rank.source)).collect()
}

/// On the run's clock.
fn calls(part: &Part, name: &str) -> Vec<Window> {
    let spans = part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter());
    let named = spans.filter(|span| part.dictionary.name(span.label) == name);
    named.map(|span| span.window().shifted(part.process.offset_ns)).collect()
}

fn all_overlap(profile: &Profile, name: &str) -> bool {
    let first = calls(&profile.parts[0], name);
    let overlaps = |part: &Part| calls(part, name).iter().zip(&first).all(|(a, b)| a.touches(*b));
    !first.is_empty() && profile.parts.iter().all(overlaps)
}

#[test]
fn a_file_for_each_rank_gives_one_run_whose_collectives_overlap() {
    let profile = profile(&[3, 1, 0, 2].map(|rank| trace(&format!("euler-mpi/slow-rank2/rank{rank}"))));
    assert_eq!(ranks(&profile), [0, 1, 2, 3].map(|rank| (rank, RankSource::Trace)));
    assert!(all_overlap(&profile, "MPI_Allreduce"));
}

#[test]
fn collectives_correct_a_wrong_wall_clock() {
    let folder = tempdir().unwrap();
    let fast_clock = "UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 3000000000";
    let skewed = profile(&halo(folder.path(), [("a", ""), ("b", fast_clock)]));
    assert_eq!(skewed.parts[1].process.alignment, Alignment::Collectives);
    assert!(all_overlap(&skewed, "MPI_Allreduce"));
}

#[test]
fn without_collectives_the_wall_clock_aligns_and_without_that_nothing_does() {
    let folder = tempdir().unwrap();
    let by_wall = profile(&halo(folder.path(), [("a", ""), ("b", WITHOUT_COLLECTIVES)]));
    assert_eq!(by_wall.parts[1].process.alignment, Alignment::WallClock);
    assert!(all_overlap(&by_wall, "MPI_Finalize"));

    let clockless =
        format!("{WITHOUT_COLLECTIVES} DROP TABLE TARGET_INFO_SESSION_START_TIME; DROP TABLE MPI_P2P_EVENTS");
    let unaligned = profile(&halo(folder.path(), [("a", ""), ("b", &clockless)]));
    assert_eq!(unaligned.parts[1].process.alignment, Alignment::Unaligned);
    let start = |part: &Part| part.extent().unwrap().start + part.process.offset_ns;
    assert_eq!(start(&unaligned.parts[0]), start(&unaligned.parts[1]));
}

#[test]
fn without_collectives_messages_correct_a_wrong_wall_clock() {
    let folder = tempdir().unwrap();
    let fast_clock =
        format!("{WITHOUT_COLLECTIVES} UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 3000000000");
    let corrected = profile(&halo(folder.path(), [("a", ""), ("b", &fast_clock)]));
    for (sender, receiver) in [(0, 1), (1, 0)] {
        let sends = calls(&corrected.parts[sender], "MPI_Isend");
        let waits = calls(&corrected.parts[receiver], "MPI_Waitall");
        assert_eq!(sends.len(), 2 * waits.len());
        assert!(sends.chunks(2).zip(waits).all(|(sends, wait)| sends[1].start <= wait.end));
    }
}

#[test]
fn init_and_finalize_correct_a_wall_clock_that_is_far_off() {
    let folder = tempdir().unwrap();
    let fast_clock = format!(
        "{WITHOUT_COLLECTIVES} DROP TABLE MPI_P2P_EVENTS;
         UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 3000000000"
    );
    assert!(all_overlap(&profile(&halo(folder.path(), [("a", ""), ("b", &fast_clock)])), "MPI_Finalize"));
}

#[test]
fn an_exchange_that_is_one_row_is_a_send_and_a_receive() {
    let folder = tempdir().unwrap();
    // nsys writes one row for a symmetric MPI_Sendrecv, and a row without a partner for MPI_PROC_NULL.
    let sql = "INSERT INTO StringIds VALUES (9999, 'MPI_Sendrecv');
        DELETE FROM MPI_P2P_EVENTS WHERE rowid > 3;
        UPDATE MPI_P2P_EVENTS SET textId = 9999, tag = 1, size = 100, requestHandle = NULL;
        UPDATE MPI_P2P_EVENTS SET remoteRank = NULL, start = (SELECT start FROM MPI_P2P_EVENTS WHERE rowid = 3) WHERE rowid = 2;";
    let sends = format!(
        "{sql} UPDATE MPI_P2P_EVENTS SET end = start, remoteRank = 1 WHERE rowid = 2;
        UPDATE MPI_P2P_EVENTS SET remoteRank = NULL WHERE rowid = 3"
    );
    let receives = format!("{sql} UPDATE MPI_P2P_EVENTS SET end = start WHERE rowid = 2");
    let run = halo(folder.path(), [("a", &sends), ("b", &receives)]);
    let pairs: Vec<_> =
        rows("messages", &run).iter().map(|pair| ["from", "to", "count"].map(|it| pair[it].clone())).collect();
    assert_eq!(pairs, [[0, 1, 2], [1, 0, 1]]);
    assert!(!warplens("stats").args(run).args(["--table", "messages"]).succeeds().contains("No partner"));
}

#[test]
fn a_rank_comes_from_the_recorded_launcher_else_the_name_else_the_order() {
    let folder = tempdir().unwrap();
    let of = |files| ranks(&profile(&halo(folder.path(), files)));
    let mpi_untraced = "DROP TABLE MPI_RANKS; DELETE FROM NVTX_EVENTS WHERE eventType = 39";
    assert_eq!(of([("a", mpi_untraced), ("b", mpi_untraced)]), [(0, RankSource::Trace), (1, RankSource::Trace)]);
    assert_eq!(of([("run.8", WITHOUT_RANK), ("run.0", WITHOUT_RANK)]), [(0, RankSource::Path), (8, RankSource::Path)]);
    assert_eq!(of([("4711", WITHOUT_RANK), ("4712", WITHOUT_RANK)]), [(0, RankSource::Order), (1, RankSource::Order)]);
}

#[test]
fn ranks_that_occur_twice_are_numbered_anew_with_a_warning() {
    let profile = profile(&[trace("halo/base-1"), trace("halo/base-2")]);
    assert_eq!(ranks(&profile), [0, 1, 2, 3].map(|rank| (rank, RankSource::Order)));
    assert!(says(&profile, "the same rank"));
}

#[test]
fn a_launcher_that_was_traced_too_is_no_rank() {
    let folder = tempdir().unwrap();
    let sql = format!(
        "{WITHOUT_RANK} CREATE TABLE OSRT_API AS
            SELECT 1 AS start, 9 AS end, globalPid AS globalTid, 1 AS nameId FROM PROCESSES WHERE name = 'mpiexec'"
    );
    let profile = profile(&[edited("halo/base-1", folder.path().join("a"), &sql)]);
    let titles: Vec<String> = profile.parts.iter().map(|part| part.process.title()).collect();
    assert!(titles[..2] == ["rank 0", "rank 1"] && titles[2].starts_with("mpiexec"), "{titles:?}");
}

#[test]
fn each_launcher_gives_its_rank_but_only_where_a_path_asks_for_it() {
    let folder = tempdir().unwrap();
    edited("halo/slow-rank1/rank0", folder.path().join("t7"), WITHOUT_RANK);
    let rank = |variable: &str, input: &str, output: &str| {
        let mut command = warplens("convert");
        command.args([input, "-o", output]).env("SLURM_PROCID", "3").env(variable, "7").current_dir(&folder).succeeds();
        ranks(&profile(&[folder.path().join(output.replace("%r", "7"))]))
    };
    for variable in ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "FLUX_TASK_RANK", "SLURM_PROCID"] {
        assert_eq!(rank(variable, "t%r", &format!("{variable}/%r.wlp")), [(7, RankSource::Launcher)]);
    }
    assert_eq!(rank("PMI_RANK", "t7", "plain.wlp"), [(0, RankSource::Order)]);
}

#[test]
fn merged_parts_equal_the_traces_converted_together() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let traces = halo(folder.path(), [("t.1", WITHOUT_RANK), ("t.0", WITHOUT_RANK)]);
    warplens("convert").args(&traces).arg("-o").arg(at("together.wlp")).succeeds();
    let parts = [convert(&traces[0], at("parts/1.wlp")), convert(&traces[1], at("parts/0.wlp"))];

    warplens("merge").args(parts).arg("-o").arg(at("parts/merged.wlp")).succeeds();

    assert!(fs::read(at("parts/merged.wlp")).unwrap() == fs::read(at("together.wlp")).unwrap());
    // The folder now holds each rank twice.
    assert_eq!(profile(&[at("parts")]).event_count(), profile(&traces).event_count());
}

#[test]
#[ignore = "needs MPI"]
fn each_rank_converts_its_own_trace_under_mpiexec() {
    let (folder, traces) = (tempdir().unwrap(), fixture("nsys/euler-mpi/slow-rank2"));
    let at = |name: &str| folder.path().join(name);
    let mut launch = Command::new(mpich().join("mpiexec"));
    launch.args(["-hosts", "127.0.0.1", "-n", "4", env!("CARGO_BIN_EXE_warplens"), "convert"]);
    launch.arg(traces.join("rank%r.sqlite.gz")).arg("-o").arg(at("parts/%r.wlp")).succeeds();

    warplens("merge").arg(at("parts")).arg("-o").arg(at("merged.wlp")).succeeds();

    assert!(fs::read(at("merged.wlp")).unwrap() == fs::read(convert(&traces, at("together.wlp"))).unwrap());
}
