use warplens_analysis::Summary;
use warplens_present::words;
use warplens_profile::Launch;

use crate::program::{US, run_ranks, shape, steps};

fn sentences(summary: &Summary) -> Vec<String> {
    assert!(summary.findings.iter().all(|finding| finding.place.is_some()));
    summary.findings.iter().map(words::findings::sentence).collect()
}

#[test]
fn a_healthy_run_has_none() {
    let summary = steps(10, |program, _| (0..4).for_each(|_| program.kernel("k", 1000 * US)));
    assert_eq!(summary.findings, []);
}

#[test]
fn an_idle_gap_names_what_the_host_did() {
    let summary = steps(10, |program, _| {
        program.range("write_log", |program| program.work(500 * US));
        program.kernel("k", 1000 * US);
    });
    let expected =
        "The GPU is idle for 505 µs per step, of which the host spends 500 µs in its own code inside write_log.";
    assert_eq!(sentences(&summary), [expected]);
}

#[test]
fn many_short_kernels_are_launch_bound() {
    let summary = steps(10, |program, _| (0..100).for_each(|_| program.kernel("k", US)));
    assert!(
        matches!(&sentences(&summary)[..], [text] if text.starts_with("Launches limit the GPU: it idles 401 µs per step in 100 gaps"))
    );
}

#[test]
fn a_blocking_copy_is_a_copy_in_every_step_and_a_wait() {
    let summary = steps(10, |program, _| {
        program.kernel("k", 1000 * US);
        program.range("exchange", |program| program.range("pack", |program| program.copy_to_host(200 * US, true)));
    });
    let kinds: Vec<&str> = summary.findings.iter().map(|finding| finding.kind()).collect();
    assert_eq!(kinds, ["waiting-range", "copies-every-step", "pageable-copies"]);
    assert!(sentences(&summary)[0].starts_with("pack mostly waits for earlier GPU work"));
}

#[test]
fn local_memory_is_reported_only_with_time_at_stake() {
    let spilling = |ns| {
        steps(10, |program, _| {
            program.kernel("k", 1000 * US);
            program.launch("spills", ns, Launch { local_bytes: Some(184), ..shape(32) });
        })
    };
    let expected = "Local memory, for arrays or spilled registers, is used in 1 kernel taking 500 µs per step: spills has 184 B per thread, with 32 registers.";
    assert_eq!(sentences(&spilling(500 * US)), [expected]);
    assert_eq!(spilling(US).findings, []);
}

#[test]
fn work_launched_by_another_thread_is_explained() {
    let summary = steps(10, |program, _| {
        program.kernel("forward", 1000 * US);
        program.range("backward", |program| {
            program.thread = 2;
            program.kernel("gradient", 2000 * US);
            program.thread = 1;
        });
    });
    let expected = "backward seems to launch only 0 ns of GPU work, but another thread launches 2.00 ms per step while it is open.";
    assert_eq!(sentences(&summary), [expected]);
}

#[test]
fn the_late_rank_is_the_one_that_works_not_the_one_that_waits() {
    let summary = run_ranks(4, |program| {
        program.steps(10, |program, _| {
            let work_ns = if program.rank == 2 { 2000 * US } else { 1000 * US };
            program.kernel("solve_10_gpu", work_ns);
            program.synchronize();
            program.mpi("MPI_Allreduce", 2010 * US - work_ns);
        });
    });
    assert_eq!(summary.ranks.iter().filter(|rank| rank.late).map(|rank| rank.rank).collect::<Vec<_>>(), [2]);
    let expected = "Rank 2 is late: it has 2.00 ms of GPU work per step against 1.00 ms on the others, with most of the difference in solve.";
    assert_eq!(sentences(&summary), [expected]);
    let all = summary.breakdown.unwrap();
    assert_eq!((all.compute_ns, all.communication_ns), (1_250_000.0, 760_000.0));
}

#[test]
fn ranks_that_all_wait_in_mpi_are_not_healthy() {
    let analysis = crate::program::run_ranks(2, |program| {
        for _ in 0..10 {
            program.work(280 * US);
            program.mpi("MPI_Waitall", 720 * US);
        }
    });
    let [found] = &analysis.findings[..] else { panic!("{:?}", analysis.findings) };
    assert_eq!(found.kind(), "communication");
    assert!(sentences(&analysis)[0].starts_with("72% of the time is in MPI"), "{found:?}");
}

#[test]
fn an_idle_gap_names_the_slow_call_of_another_launching_thread() {
    let summary = steps(10, |program, _| {
        program.kernel("forward", 100 * US);
        program.thread = 2;
        program.call("hipModuleLoad", 5000 * US);
        program.kernel("gradient", 100 * US);
        program.thread = 1;
    });
    assert!(sentences(&summary)[0].contains("4.90 ms in hipModuleLoad"), "{:?}", sentences(&summary));
}

#[test]
fn a_host_that_waits_for_unrecorded_kernels_is_not_said_to_set_the_pace() {
    let analysis = crate::program::steps(10, |program, _| program.lost_kernel());
    assert_eq!(analysis.flow.path, None);
}
