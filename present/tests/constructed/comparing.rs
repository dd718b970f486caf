//! The verdict on runs with one loop, one rank and one card.

use warplens_analysis::{Rules, Summary};
use warplens_present::words;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Comparison, Gate, RowVerdict, Verdict, compare};

use crate::program::{US, diff, diff_row, highlights, run_ranks, shape, steps};

/// Kernels of these microseconds, beside enough host time to keep the step's change within its noise.
pub fn kernels(times_us: &[(&str, i64)]) -> Summary {
    steps(8, |program, _| {
        program.work(20_000 * US);
        times_us.iter().for_each(|&(name, us)| program.kernel(name, us * US));
    })
}

fn against(us: i64, baselines_us: &[i64]) -> Comparison {
    let baselines: Vec<Summary> = baselines_us.iter().map(|&us| kernels(&[("k", us)])).collect();
    compare(&kernels(&[("k", us)]), &Vec::from_iter(&baselines), None)
}

#[test]
fn a_small_kernel_cannot_make_a_verdict() {
    let result = diff(&kernels(&[("large", 1000), ("small", 15)]), &kernels(&[("large", 1000), ("small", 8)]));
    let small = diff_row(&result, "small");
    assert_eq!(
        (result.verdict, small.change.verdict, small.matters),
        (Verdict::Unchanged, RowVerdict::Regressed, false)
    );
    assert_eq!(result.worst_growth, None);
}

#[test]
fn a_row_fails_the_gate_only_with_its_share_of_the_step() {
    let gate = |min_step_share| {
        let rules = Rules { min_step_share, ..Rules::default() };
        let result = compare(&kernels(&[("k", 1200)]), &[&kernels(&[("k", 1000)])], Some(&rules));
        (result.verdict, result.gate(0.05))
    };
    assert_eq!([gate(0.05), gate(0.06)], [(Verdict::Regressed, Gate::Fails), (Verdict::Regressed, Gate::Passes)]);
}

#[test]
fn a_trade_is_an_improvement_that_names_its_losers() {
    let result = diff(&kernels(&[("gains", 500), ("loses", 1100)]), &kernels(&[("gains", 1000), ("loses", 1000)]));
    assert_eq!((result.verdict, highlights(&result)), (Verdict::Improved, vec!["gains", "loses"]));
    assert!(headline(&result).contains("Slower: loses (+10.0%)."), "{}", headline(&result));
}

#[test]
fn the_level_is_that_of_the_latest_baseline() {
    let verdicts = [1000, 1500, 1650].map(|us| against(us, &[1500, 1000, 1003, 1001]).verdict);
    assert_eq!(verdicts, [Verdict::Improved, Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn scatter_between_neighbours_is_noise_and_a_shift_or_a_trend_is_not() {
    assert_eq!(against(1080, &[1000, 1040, 990, 1030, 1000]).verdict, Verdict::Unchanged);
    assert_eq!(against(1080, &[1000, 1002, 1300, 1303, 1301]).verdict, Verdict::Regressed);
    assert_eq!(against(1080, &[1000, 925, 858, 793, 735]).verdict, Verdict::Regressed);
}

#[test]
fn two_baselines_that_agree_may_do_so_by_chance() {
    let with = |us| steps(40, |program, _| program.work(us * US));
    let baselines = [10_000, 10_010, 10_004, 10_015, 10_006].map(with);
    let verdicts = [2, 5].map(|count| compare(&with(10_600), &Vec::from_iter(&baselines[..count]), None).verdict);
    assert_eq!(verdicts, [Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn with_one_baseline_a_kernel_needs_more_than_real_runs_differ_by() {
    assert_eq!([1040, 1070].map(|us| against(us, &[1000]).verdict), [Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn a_tiny_kernel_is_caught_once_its_launch_has_changed() {
    let with = |ns, registers| steps(40, |program, _| program.launch("k", ns, shape(registers)));
    let verdicts = [64, 32].map(|registers| diff(&with(5350, registers), &with(5000, 64)).verdict);
    assert_eq!(verdicts, [Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn a_large_change_that_only_wild_noise_excuses_has_no_verdict() {
    let result = against(2500, &[1500, 3000, 1400, 3100]);
    assert_eq!(result.gate(0.05), Gate::CannotTell);
    assert!(
        headline(&result).starts_with("GPU work changed by +66.7%, which is too much to pass"),
        "{}",
        headline(&result)
    );
}

#[test]
fn a_change_is_given_with_its_interval() {
    let result = against(1200, &[1000]);
    assert!(headline(&result).starts_with("k is 20.0% slower, between 14% and 26% (1.00 ms to 1.20 ms per step)."));
}

#[test]
fn a_gate_that_passes_says_what_it_cannot_see() {
    let result = against(1000, &[1000]);
    let expected =
        "The gate is 5%, but a change under 31% in time per step or 5% in GPU work cannot be told from noise.";
    assert_eq!(
        [0.05, 0.5].map(|limit| words::comparison::blind_spot(&result, limit)),
        [Some(expected.to_owned()), None]
    );
}

#[test]
fn an_added_kernel_counts_through_the_total() {
    let result = diff(&kernels(&[("k", 1000), ("extra", 100)]), &kernels(&[("k", 1000)]));
    assert_eq!((result.verdict, highlights(&result)), (Verdict::Regressed, vec!["extra"]));
    assert!((result.worst_growth.unwrap() - 0.1).abs() < 1e-6);
}

#[test]
fn an_ignored_row_counts_for_nothing() {
    let rules = Rules { ignore: vec!["debug_*".to_owned()], ..Rules::default() };
    let with = |us| kernels(&[("k", 1000), ("debug_check", us)]);
    let result = compare(&with(900), &[&with(100)], Some(&rules));
    assert_eq!(result.verdict, Verdict::Unchanged);
    assert!(result.rows.iter().all(|row| row.name != "debug_check"));
}

#[test]
fn a_cost_of_every_other_step_does_not_depend_on_the_number_of_steps() {
    let with = |count, filter_us: i64| {
        steps(count, |program, step| {
            program.work(200_000 * US);
            program.kernel("k", 100_000 * US);
            (step % 2 == 0).then(|| program.kernel("filter", filter_us * 100_000));
        })
    };
    assert_eq!(diff(&with(8, 500), &with(9, 500)).verdict, Verdict::Unchanged);
    assert_eq!(diff(&with(8, 600), &with(9, 500)).verdict, Verdict::Regressed);
}

#[test]
fn a_cost_that_recurs_fails_and_one_stall_leaves_the_verdict_open() {
    let with = |is_slow: fn(usize) -> bool| {
        steps(41, |program, step| program.kernel("k", if is_slow(step) { 100_000 } else { 10_000 } * US))
    };
    let before = with(|_| false);
    let periodic = diff(&with(|step| step % 20 == 19), &before);
    assert_eq!((periodic.gate(0.05), periodic.median_step.unwrap().ratio()), (Gate::Fails, Some(0.0)));
    assert!((periodic.whole.unwrap().added_ns() - 4_500_000.0).abs() < 1.0);
    assert_eq!(diff(&with(|step| step * step % 17 < 5), &before).gate(0.05), Gate::Fails);
    let stalled = diff(&with(|step| step == 30), &before);
    assert_eq!([0.05, 0.3].map(|limit| stalled.gate(limit)), [Gate::CannotTell, Gate::Passes]);
}

#[test]
fn a_solver_whose_iterations_vary_by_chance_is_judged_by_one_call() {
    let with = |seed, iterations: std::ops::Range<u32>, us| {
        let mut luck = fastrand::Rng::with_seed(seed);
        steps(40, |program, _| (0..luck.u32(iterations.clone())).for_each(|_| program.kernel("spmv", us * US)))
    };
    let regressions = |iterations: std::ops::Range<u32>, us| {
        let verdict = |seed| diff(&with(seed, iterations.clone(), us), &with(seed + 100, 10..30, 200)).verdict;
        (0..50).filter(|&seed| verdict(seed) == Verdict::Regressed).count()
    };
    assert!(regressions(10..30, 200) <= 1);
    assert!(regressions(10..30, 220) >= 49);
    assert_eq!(regressions(20..60, 200), 50);
}

#[test]
fn a_slowdown_that_sets_in_late_is_not_its_own_noise() {
    let with = |late_us| steps(40, |program, step| program.kernel("k", if step < 30 { 1000 } else { late_us } * US));
    assert_eq!(diff(&with(2000), &with(1000)).verdict, Verdict::Regressed);
}

#[test]
fn two_baselines_at_a_new_level_outvote_older_ones() {
    let verdicts = [1000, 1300].map(|us| against(us, &[1000, 1002, 1300, 1301, 1299]).verdict);
    assert_eq!(verdicts, [Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn one_slow_rank_of_many_is_not_averaged_away() {
    let with = |slow_us| {
        run_ranks(32, |program| {
            program.steps(8, |program, _| {
                program.work(20_000 * US);
                program.kernel("k", if program.rank == 5 { slow_us } else { 1000 } * US);
            })
        })
    };
    let result = diff(&with(1300), &with(1000));
    assert_eq!(result.gate(0.05), Gate::Fails);
    assert!(headline(&result).starts_with("k is 30.0% slower on rank 5"), "{}", headline(&result));
}

#[test]
fn all_that_a_verdict_needs_is_stored() {
    let stored = |run: Summary| Summary::decode(&run.encode().summary, &run.diagnostics).unwrap();
    let [run, before] = [1100, 1000].map(|us| kernels(&[("k", us)]));
    let result = diff(&run, &before);
    assert_eq!(diff(&stored(run), &stored(before)), result);
    assert_eq!(Comparison::decode(&result.encode()), Some(result));
}
