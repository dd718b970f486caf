//! Runs whose loops differ, and runs without one.

use warplens_analysis::Summary;
use warplens_present::words::comparison::headline;
use warplens_profile::Launch;
use warplens_verdict::{Gate, Per, Verdict};

use crate::program::{Program, US, diff, highlights, run_ranks, shape, steps};

/// Steps of two equal stages, inside these ranges.
fn solver(ranges: &[&str], steps: usize, flux_us: i64) -> Summary {
    fn step(program: &mut Program, ranges: &[&str], flux_us: i64) {
        let Some((outer, inner)) = ranges.split_first() else {
            (0..2).for_each(|_| {
                [("flux", flux_us), ("update", 1000)].into_iter().for_each(|(name, us)| program.kernel(name, us * US))
            });
            return program.synchronize();
        };
        program.range(outer, |program| step(program, inner, flux_us));
    }
    run_ranks(1, |program| (0..steps).for_each(|_| step(program, ranges, flux_us)))
}

#[test]
fn a_step_range_may_be_renamed_wrapped_added_or_removed_at_any_length() {
    let ranges: [&[&str]; 4] = [&["STEP"], &["time_step"], &["ITERATION", "STEP"], &[]];
    for (now, before, steps) in itertools::iproduct!(ranges, ranges, [20, 31]) {
        for (flux_us, verdict) in [(1000, Verdict::Unchanged), (1150, Verdict::Regressed)] {
            let result = diff(&solver(now, steps, flux_us), &solver(before, 20, 1000));
            assert_eq!(
                (result.per, result.verdict),
                (Per::Step, verdict),
                "{now:?} {before:?} {steps}: {}",
                headline(&result)
            );
        }
    }
}

#[test]
fn a_kernel_that_is_launched_in_halves_is_no_gain() {
    let with = |pieces: u32| {
        let launch = Launch { grid: Some([1024 / pieces, 1, 1]), ..shape(64) };
        run_ranks(1, |program| {
            (0..30 * pieces).for_each(|_| program.launch("k", 1000 * US / i64::from(pieces), launch))
        })
    };
    assert_eq!([diff(&with(2), &with(1)).verdict, diff(&with(1), &with(2)).verdict], [Verdict::Unchanged; 2]);
}

#[test]
fn a_growing_mesh_is_compared_over_the_steps_that_both_have() {
    let with = |count| steps(count, |program, step| program.kernel("k", (1000 + 10 * step as i64) * US));
    let result = diff(&with(60), &with(40));
    assert_eq!(result.verdict, Verdict::Unchanged);
    assert!(result.gpu().unwrap().ratio().unwrap().abs() < 0.002);
}

#[test]
fn either_of_two_phases_can_regress() {
    let with = |times_us: [(i64, i64); 2]| {
        run_ranks(1, |program| {
            for (name, (kernel_us, host_us)) in ["relax", "advect"].into_iter().zip(times_us) {
                for _ in 0..20 {
                    program.kernel(name, kernel_us * US);
                    program.synchronize();
                    program.work(host_us * US);
                }
            }
        })
    };
    let before = with([(1000, 200); 2]);
    assert_eq!(diff(&before, &before).verdict, Verdict::Unchanged);
    for (phase, slow) in itertools::iproduct!(0..2, [(1200, 200), (3000, 200), (1000, 1500)]) {
        let mut times_us = [(1000, 200); 2];
        times_us[phase] = slow;
        assert_eq!(diff(&with(times_us), &before).gate(0.05), Gate::Fails, "{times_us:?}");
    }
}

#[test]
fn output_between_the_step_ranges_counts() {
    let with = |output_us| {
        run_ranks(1, |program| {
            for _ in 0..5 {
                program.steps(10, |program, _| program.kernel("k", 1000 * US));
                program.range("output", |program| program.work(output_us * US));
            }
        })
    };
    let result = diff(&with(20_000), &with(2000));
    assert_eq!((result.verdict, highlights(&result)), (Verdict::Regressed, vec!["output"]));
}

#[test]
fn output_counts_alike_whether_or_not_the_last_step_has_it() {
    let with = |count, output_us| {
        run_ranks(1, |program| {
            for step in 1..=count {
                program.steps(1, |program, _| program.kernel("k", 1000 * US));
                program.work(if step % 10 == 0 { output_us * US } else { 0 });
            }
        })
    };
    assert_eq!([39, 41].map(|count| diff(&with(count, 6000), &with(40, 6000)).verdict), [Verdict::Unchanged; 2]);
    assert_eq!(diff(&with(30, 48_000), &with(30, 6000)).verdict, Verdict::Regressed);
}

#[test]
fn a_stage_more_is_more_work_and_not_a_longer_run() {
    let with = |stages| {
        run_ranks(1, |program| {
            for _ in 0..20 {
                (0..stages).for_each(|_| program.kernel("k", 1000 * US));
                program.synchronize();
            }
        })
    };
    assert_eq!([3, 1].map(|stages| diff(&with(stages), &with(2)).verdict), [Verdict::Regressed, Verdict::Improved]);
}

#[test]
fn a_run_without_a_loop_is_judged_by_its_work_and_not_its_start_up() {
    let with = |context_ms: i64, read_ms: i64, launches| {
        run_ranks(1, |program| {
            program.range("main", |program| {
                program.call("cudaMalloc", context_ms * 1000 * US);
                program.range("read", |program| program.work(read_ms * 1000 * US));
                (0..launches).for_each(|_| program.kernel("factor", 70_000 * US));
                program.synchronize();
            })
        })
    };
    let [started, read, launched] =
        [with(900, 30, 1), with(200, 60, 1), with(200, 30, 2)].map(|run| diff(&run, &with(200, 30, 1)));
    assert_eq!((started.per, started.verdict), (Per::Run, Verdict::Unchanged));
    assert!(headline(&started).contains("Start-up is much slower, 900 ms against 200 ms"), "{}", headline(&started));
    assert_eq!((read.gate(0.05), highlights(&read)), (Gate::Fails, vec!["read"]));
    assert_eq!((launched.gate(0.05), highlights(&launched)), (Gate::Fails, vec!["factor"]));
}
