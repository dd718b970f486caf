use warplens_analysis::{Basis, Kind, RowVerdict, Rules, Summary, Verdict, compare};

use crate::program::{US, diff, diff_row, run, run_ranks, steps};

/// Kernels of these microseconds, beside enough host time to keep the step's change within its noise.
fn kernels(times_us: &[(&str, i64)]) -> Summary {
    steps(8, |program, _| {
        program.work(20_000 * US);
        times_us.iter().for_each(|&(name, us)| program.kernel(name, us * US));
    })
}

#[test]
fn a_small_kernel_cannot_make_a_verdict() {
    let comparison = diff(&kernels(&[("large", 1000), ("small", 15)]), &kernels(&[("large", 1000), ("small", 10)]));
    let small = diff_row(&comparison, "small");
    assert_eq!(
        (comparison.verdict, small.change.verdict, small.matters),
        (Verdict::Unchanged, RowVerdict::Regressed, false)
    );
    assert_eq!(comparison.worst_growth(), None);
}

#[test]
fn a_trade_is_an_improvement_that_names_its_losers() {
    let comparison = diff(&kernels(&[("gains", 500), ("loses", 1100)]), &kernels(&[("gains", 1000), ("loses", 1000)]));
    assert_eq!(comparison.verdict, Verdict::Improved);
    assert!(comparison.reason.ends_with("Slower: loses (+10.0%)."), "{}", comparison.reason);
    assert_eq!(comparison.highlights().iter().map(|row| row.name.as_str()).collect::<Vec<_>>(), ["gains", "loses"]);
}

#[test]
fn an_even_trade_is_a_regression() {
    let comparison = diff(&kernels(&[("gains", 900), ("loses", 1100)]), &kernels(&[("gains", 1000), ("loses", 1000)]));
    assert_eq!(comparison.verdict, Verdict::Regressed);
    assert!(comparison.reason.ends_with("Faster: gains (-10.0%)."), "{}", comparison.reason);
}

#[test]
fn noisy_baselines_widen_the_band() {
    let verdict = |baselines: [i64; 3]| {
        compare(&kernels(&[("k", 1080)]), &baselines.map(|us| kernels(&[("k", us)])), &Rules::default()).verdict
    };
    assert_eq!([verdict([999, 1000, 1001]), verdict([960, 1000, 1040])], [Verdict::Regressed, Verdict::Unchanged]);
}

#[test]
fn an_added_kernel_counts_through_the_total() {
    let comparison = diff(&kernels(&[("k", 1000), ("extra", 100)]), &kernels(&[("k", 1000)]));
    assert_eq!(
        (comparison.verdict, diff_row(&comparison, "extra").change.verdict),
        (Verdict::Regressed, RowVerdict::Added)
    );
    assert!((comparison.worst_growth().unwrap() - 0.1).abs() < 1e-9);
}

#[test]
fn an_ignored_row_counts_for_nothing() {
    let mut rules = Rules::default();
    rules.ignore = vec!["debug_*".to_owned()];
    let comparison = compare(
        &kernels(&[("k", 1000), ("debug_check", 900)]),
        &[kernels(&[("k", 1000), ("debug_check", 100)])],
        &rules,
    );
    assert_eq!(comparison.verdict, Verdict::Unchanged);
    assert!(comparison.rows.iter().all(|row| row.name != "debug_check"));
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
fn host_time_is_blamed_on_the_innermost_range_that_does_not_just_wait() {
    let with = |logging_us| {
        steps(8, |program, _| {
            program.range("output", |program| program.range("logging", |program| program.work(logging_us * US)));
            program.kernel("k", 1000 * US);
        })
    };
    let comparison = diff(&with(600), &with(100));
    assert_eq!(
        comparison.highlights().iter().map(|row| (row.kind, row.name.as_str())).collect::<Vec<_>>(),
        [(Kind::Range, "logging")]
    );
    assert_eq!(comparison.step_causes, ["GPU idle time grew from 105 µs to 605 µs in the mean step."]);
}

#[test]
fn sides_with_different_steps_are_compared_by_call() {
    let without_ranges = |us| run(|program| (0..30).for_each(|_| program.kernel("k", us * US)));
    let comparison = diff(&without_ranges(1100), &kernels(&[("k", 1000)]));
    assert_eq!((comparison.basis, comparison.step, comparison.verdict), (Basis::Call, None, Verdict::Regressed));
}

#[test]
fn other_gpus_give_no_verdict_and_are_left_out_of_the_baselines() {
    let on = |model: &str, us| {
        let mut summary = kernels(&[("solve_10_gpu", us)]);
        summary.run.gpus = vec![model.to_owned()];
        summary
    };
    let across = diff(&on("H100", 1000), &on("MI250X", 2000));
    assert_eq!(
        (across.verdict, across.reason.as_str()),
        (Verdict::Incomparable, "The GPUs differ: H100 against MI250X.")
    );
    assert_eq!(
        across.highlights().iter().map(|row| (row.kind, row.change.ratio())).collect::<Vec<_>>(),
        [(Kind::Routine, Some(-0.5))]
    );

    let mixed = compare(&on("H100", 1000), &[on("MI250X", 2000), on("H100", 1000)], &Rules::default());
    assert_eq!((mixed.verdict, mixed.baselines, mixed.reference), (Verdict::Unchanged, 1, 1));
}

#[test]
fn a_run_that_lost_its_kernels_cannot_pass() {
    assert_eq!(diff(&kernels(&[]), &kernels(&[("k", 1000)])).verdict, Verdict::Incomparable);
}

#[test]
fn a_new_cost_in_every_fourth_step_is_reported_apart() {
    let with = |extra_us| {
        steps(21, |program, step| program.kernel("k", (1000 + if step % 4 == 3 { extra_us } else { 0 }) * US))
    };
    let comparison = diff(&with(2000), &with(0));
    assert_eq!(comparison.verdict, Verdict::Unchanged);
    assert_eq!(comparison.step_causes[0], "Every 4 steps, k adds 2.00 ms.");
    assert!(comparison.step_causes[2].ends_with("the mean step grew from 1.01 ms to 1.51 ms."));
    assert_eq!(diff(&with(2000), &with(2000)).step_causes, [""; 0]);
}

#[test]
fn baselines_that_disagree_are_pointed_out() {
    let comparison =
        compare(&kernels(&[("k", 1800)]), &[1000, 1003, 1500].map(|us| kernels(&[("k", us)])), &Rules::default());
    assert!(comparison.notes[0].starts_with("The baselines disagree"), "{:?}", comparison.notes);
}

#[test]
fn a_rank_whose_kernels_are_missing_is_no_gain() {
    let with_working = |ranks| {
        run_ranks(4, |program| {
            program.steps(8, |program, _| {
                if program.rank < ranks { program.kernel("k", 1000 * US) } else { program.work(1000 * US) }
            })
        })
    };
    assert_eq!(diff(&with_working(3), &with_working(4)).reason, "GPU work is on 3 ranks against 4.");
}
