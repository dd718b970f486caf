//! The verdict on runs with one loop, one rank and one card.

use warplens_analysis::{Rules, Summary};
use warplens_present::words;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Comparison, Gate, RowVerdict, Verdict, compare};

use crate::program::{US, diff, diff_row, highlights, run_ranks, steps};

/// Kernels of these microseconds, beside enough host time to keep the step's change within its noise.
pub fn kernels(times_us: &[(&str, i64)]) -> Summary {
    steps(8, |program, _| {
        program.work(20_000 * US);
        times_us.iter().for_each(|&(name, us)| program.kernel(name, us * US));
    })
}

fn against(us: i64, baselines_us: &[i64]) -> Comparison {
    let baselines: Vec<Summary> = baselines_us.iter().map(|&us| kernels(&[("k", us)])).collect();
    compare(&kernels(&[("k", us)]), &Vec::from_iter(&baselines), &Rules::default())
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
        let mut rules = Rules::default();
        rules.min_step_share = min_step_share;
        let result = compare(&kernels(&[("k", 1200)]), &[&kernels(&[("k", 1000)])], &rules);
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
fn noisy_baselines_widen_the_band_and_one_odd_one_does_not() {
    let verdicts =
        [[999, 1000, 1001], [960, 1000, 1040], [1500, 1000, 1003]].map(|before| against(1080, &before).verdict);
    assert_eq!(verdicts, [Verdict::Regressed, Verdict::Unchanged, Verdict::Regressed]);
    assert_eq!(against(1000, &[1500, 1000, 1003]).verdict, Verdict::Unchanged);
}

#[test]
fn a_large_change_that_only_wild_noise_excuses_has_no_verdict() {
    let result = against(1900, &[700, 1000, 1500]);
    assert_eq!(result.gate(0.05), Gate::CannotTell);
    assert!(headline(&result).starts_with("GPU work changed by +90.0%, but noise is"), "{}", headline(&result));
}

#[test]
fn a_gate_that_passes_says_what_it_cannot_see() {
    let result = against(1000, &[1000]);
    let expected = "The gate is 5%, but a change under 35% in time per step cannot be told from noise.";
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
    let mut rules = Rules::default();
    rules.ignore = vec!["debug_*".to_owned()];
    let with = |us| kernels(&[("k", 1000), ("debug_check", us)]);
    let result = compare(&with(900), &[&with(100)], &rules);
    assert_eq!(result.verdict, Verdict::Unchanged);
    assert!(result.rows.iter().all(|row| row.name != "debug_check"));
}

#[test]
fn a_cost_of_every_other_step_does_not_depend_on_the_number_of_steps() {
    let with = |count, filter_us| {
        steps(count, |program, step| {
            program.work(20_000 * US);
            program.kernel("k", 1000 * US);
            (step % 2 == 0).then(|| program.kernel("filter", filter_us * US));
        })
    };
    assert_eq!(diff(&with(8, 500), &with(9, 500)).verdict, Verdict::Unchanged);
    assert_eq!(diff(&with(8, 600), &with(9, 500)).verdict, Verdict::Regressed);
}

#[test]
fn a_periodic_or_irregular_cost_counts_and_a_rare_outlier_does_not() {
    let with = |is_slow: fn(usize) -> bool| {
        steps(41, |program, step| program.kernel("k", if is_slow(step) { 3000 } else { 1000 } * US))
    };
    let before = with(|_| false);
    let periodic = diff(&with(|step| step % 20 == 19), &before);
    assert_eq!((periodic.verdict, periodic.median_step.unwrap().ratio()), (Verdict::Regressed, Some(0.0)));
    assert!((periodic.whole.unwrap().added_ns() - 100_000.0).abs() < 1.0);
    assert_eq!(diff(&with(|step| step * step % 17 < 5), &before).verdict, Verdict::Regressed);
    assert_eq!(diff(&with(|step| step == 7 || step == 30), &before).verdict, Verdict::Unchanged);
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
