//! Runs with several loops, and the time outside them.

use warplens_analysis::{PhaseKind, Summary, Table};
use warplens_present::words::comparison::headline;
use warplens_verdict::{Gate, RowKind, RowVerdict, Verdict, compare};

use crate::program::{Program, US, diff, highlights, row, run, run_ranks, steps};

fn pass(program: &mut Program, name: &str, us: i64) {
    program.range(name, |program| {
        program.kernel("gemm", us * US);
        program.synchronize();
    });
}

/// `requests` times, a prefill and then its share of 120 decode steps.
fn server(requests: usize, prefills: usize, [prefill_us, decode_us]: [i64; 2]) -> Summary {
    run(|program| {
        for _ in 0..requests {
            (0..prefills).for_each(|_| pass(program, "prefill", prefill_us));
            (0..120 / requests).for_each(|_| pass(program, "decode", decode_us));
        }
    })
}

#[test]
fn prefill_and_decode_get_a_row_and_a_verdict_each_in_any_order() {
    for (requests, prefills) in [(1, 6), (6, 1)] {
        let before = server(requests, prefills, [10_000, 2_000]);
        let loops =
            before.loops.iter().map(|own| (&*own.steps.name, own.steps.count, (own.steps.mean_ns / 1e6).round()));
        assert_eq!(loops.collect::<Vec<_>>(), [("decode", 120, 2.0), ("prefill", 6, 10.0)]);
        assert_eq!(row(&before.loops[1].tables, Table::Kernels, "gemm").median_ns, Some(1e7));

        for (times, slow) in [([12_000, 2_000], "prefill"), ([10_000, 2_400], "decode")] {
            let result = diff(&server(requests, prefills, times), &before);
            let phases = result.rows.iter().filter(|row| row.kind == RowKind::Phase);
            let regressed = phases.filter(|row| row.change.verdict == RowVerdict::Regressed).map(|row| &*row.name);
            assert_eq!((result.gate(0.05), regressed.collect::<Vec<_>>()), (Gate::Fails, vec![slow]));
        }
    }
}

#[test]
fn a_loop_with_little_of_the_work_is_no_phase() {
    let loops = |prefill_us| server(1, 6, [prefill_us, 2_000]).loops.len();
    assert_eq!([loops(2_000), loops(8_000)], [1, 2]);
}

#[test]
fn a_new_loop_fails_and_a_longer_one_is_in_the_headline() {
    let with = |rounds| {
        run(|program| {
            (0..rounds).for_each(|_| program.range("relax", |it| (it.kernel("relax", 2_000 * US), it.synchronize()).1));
            program.steps(40, |program, _| program.kernel("k", 5_000 * US));
        })
    };
    assert_eq!(diff(&with(30), &with(0)).gate(0.05), Gate::Fails);
    assert!(headline(&diff(&with(45), &with(30))).contains("relax has 45 steps against 30"));
}

#[test]
fn slow_steps_are_warm_up_only_in_the_first_tenth() {
    let with =
        |slow_steps| steps(40, |program, step| program.kernel("k", if step < slow_steps { 5000 } else { 1000 } * US));
    assert_eq!([3, 6].map(|slow_steps| with(slow_steps).steps().unwrap().warm_up), [3, 4]);
    assert!(headline(&diff(&with(3), &with(0))).contains("The warm-up is much slower, 15.0 ms against 3.02 ms"));
    assert_eq!(diff(&with(15), &with(0)).gate(0.05), Gate::Fails);
}

#[test]
fn slow_steps_that_the_baseline_never_reached_do_not_pass() {
    let with = |count| steps(count, |program, step| program.kernel("k", if step < 40 { 1000 } else { 5000 } * US));
    assert_eq!(diff(&with(48), &with(40)).gate(0.05), Gate::CannotTell);
}

#[test]
fn output_after_the_loop_fails_once_several_baselines_show_what_is_usual() {
    let with = |output_ms: i64| {
        run(|program| {
            program.steps(40, |program, _| program.kernel("k", 1000 * US));
            program.range("output", |program| program.work(output_ms * 1000 * US));
        })
    };
    let baselines = [20, 21, 19].map(with);
    let against = |ms, count: usize| compare(&with(ms), &Vec::from_iter(&baselines[..count]), None);
    assert_eq!((against(500, 3).gate(0.05), highlights(&against(500, 3))), (Gate::Fails, vec!["rest"]));
    assert_eq!(against(80, 3).verdict, Verdict::Unchanged);
    assert_eq!(against(500, 1).gate(0.05), Gate::CannotTell);
    assert!(
        headline(&against(500, 1)).starts_with("The work between and after the loops takes 500 ms against 20.0 ms.")
    );
    assert_eq!(
        baselines[0].phases().last().map(|rest| (rest.kind, rest.total_ns / 100_000)),
        Some((PhaseKind::Rest, 200))
    );
}

#[test]
fn the_longer_of_two_kinds_of_step_need_not_be_the_main_one() {
    let (before, faster) = (server(4, 1, [20_000, 800]), server(4, 1, [20_000, 500]));
    assert_eq!([&before, &faster].map(|run| run.steps().unwrap().count), [120; 2]);
    assert_eq!(diff(&faster, &before).verdict, Verdict::Improved);
}

#[test]
fn new_work_between_two_loops_does_not_pass() {
    let with = |between: fn(&mut Program)| {
        run(|program| {
            (0..30).for_each(|_| pass(program, "relax", 2_000));
            between(program);
            program.steps(40, |program, _| program.kernel("k", 5_000 * US));
        })
    };
    let before = with(|_| {});
    assert_eq!(
        diff(&with(|it| (it.kernel("regrid", 500_000 * US), it.synchronize()).1), &before).gate(0.05),
        Gate::Fails
    );
    assert_eq!(diff(&with(|it| it.work(500_000 * US)), &before).gate(0.05), Gate::CannotTell);
}

#[test]
fn a_solver_on_the_host_is_a_phase_of_a_gpu_program() {
    let with = |host_us| {
        run(|program| {
            (0..40)
                .for_each(|_| program.range("chemistry", |it| (it.work(host_us * US), it.mpi("MPI_Allreduce", US)).1));
            program.steps(40, |program, _| program.kernel("k", 3_000 * US));
        })
    };
    assert_eq!(diff(&with(18_000), &with(10_000)).gate(0.05), Gate::Fails);
}

#[test]
fn one_slow_rank_that_nobody_waits_for_does_not_pass() {
    let with =
        |slow_us| run_ranks(32, |it| it.steps(40, |it, _| it.work(if it.rank == 7 { slow_us } else { 2_000 } * US)));
    assert_ne!(diff(&with(4_000), &with(2_000)).gate(0.05), Gate::Passes);
}
