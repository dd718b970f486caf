//! Never a pass without a measurement, and what a verdict leaves out is said.

use warplens_analysis::Summary;
use warplens_present::words;
use warplens_present::words::comparison::headline;
use warplens_profile::Counter;
use warplens_verdict::{Design, Gate, RowKind, Verdict, compare, compare_repeated, drift};

use crate::comparing::kernels;
use crate::program::{US, diff, run_ranks};

#[track_caller]
fn is_refused(run: &Summary, baseline: &Summary, start: &str) {
    let result = diff(run, baseline);
    assert_eq!(result.gate(0.05), Gate::CannotTell);
    assert!(headline(&result).starts_with(start), "{}", headline(&result));
}

#[test]
fn other_gpus_give_no_verdict_and_are_left_out_of_the_baselines() {
    let on = |model: &str, us| {
        let mut run = kernels(&[("solve_10_gpu", us)]);
        run.run.gpus = vec![model.to_owned()];
        run
    };
    is_refused(&on("H100", 1000), &on("MI250X", 2000), "The GPUs differ: H100 against MI250X.");
    let across = diff(&on("H100", 1000), &on("MI250X", 2000));
    let shown: Vec<_> = across.highlights().iter().map(|row| (row.kind, row.change.ratio())).collect();
    assert_eq!(shown, [(RowKind::Routine, Some(-0.5))]);

    let mixed = compare(&on("H100", 1000), &[&on("MI250X", 2000), &on("H100", 1000)], None);
    assert_eq!((mixed.verdict, mixed.baselines, mixed.reference), (Verdict::Unchanged, 1, 1));
}

#[test]
fn ranks_that_lost_their_gpus_or_share_one_give_no_verdict() {
    let with = |working: u64, cards: u64| {
        run_ranks(4, |program| {
            program.steps(8, |program, _| {
                program.on_card(program.rank % cards);
                if program.rank < working { program.kernel("k", 1000 * US) } else { program.work(1000 * US) }
            })
        })
    };
    is_refused(&with(3, 4), &with(4, 4), "GPU work is on 3 ranks against 4.");
    is_refused(&with(4, 1), &with(4, 4), "The GPU counts differ: 1 GPU against 4.");
    is_refused(&with(0, 4), &with(4, 4), "This run has no kernels");
}

#[test]
fn a_trace_with_nothing_to_time_gives_no_verdict() {
    let run = run_ranks(1, |program| program.call("cuInit", 1000 * US));
    is_refused(&run, &run, "This run has nothing to time");
}

#[test]
fn launches_without_their_kernels_give_no_verdict_unless_a_graph_captured_them() {
    let with = |lost, is_captured: bool| {
        run_ranks(1, |program| {
            is_captured.then(|| program.call("cudaStreamBeginCapture", US));
            (0..lost).for_each(|_| program.lost_kernel());
            is_captured.then(|| program.call("cudaStreamEndCapture", US));
            program.steps(8, |program, _| program.kernel("k", 1000 * US));
        })
    };
    is_refused(&with(0, false), &with(4, false), "The baseline has lost 4 of its 12 records");
    assert_eq!(diff(&with(4, true), &with(0, false)).verdict, Verdict::Unchanged);
}

#[test]
fn a_slow_start_an_early_end_and_more_memory_are_in_the_headline() {
    let with = |start_ms: i64, steps, megabytes: f64| {
        run_ranks(1, |program| {
            program.part.counter(Counter::DEVICE_MEMORY, "B", Some(0)).push((0, megabytes * 1e6));
            program.range("init", |program| program.work(start_ms * 1000 * US));
            program.steps(steps, |program, _| program.kernel("k", 1000 * US));
        })
    };
    let said = |run| {
        let result = diff(&run, &with(200, 40, 800.0));
        assert_eq!(result.verdict, Verdict::Unchanged);
        result
            .alerts
            .iter()
            .map(words::caveats::caveat)
            .inspect(|text| assert!(headline(&result).contains(text)))
            .collect::<String>()
    };
    assert_eq!(said(with(300, 43, 810.0)), "");
    assert_eq!(
        said(with(2000, 40, 800.0)),
        "Start-up is much slower, 2.00 s against 200 ms, which the verdict leaves out."
    );
    assert_eq!(said(with(200, 3, 800.0)), "The run has 3 steps against 40, so it may have ended early.");
    assert_eq!(said(with(200, 40, 1600.0)), "Device memory peaks at 1.60 GB against 800 MB.");
}

#[test]
fn a_run_that_ends_before_the_loop_is_no_gain_and_no_repeat() {
    let with = |steps, us| {
        run_ranks(1, |program| {
            program.kernel("init", 2000 * US);
            program.steps(steps, |program, _| program.kernel("k", us * US));
        })
    };
    is_refused(&with(0, 0), &with(40, 1000), "This run ended before it reached the other side's loop.");
    let slow = compare_repeated(&with(40, 2000), &[&with(0, 0)], &[&with(40, 1000)], None, Design::Apart);
    assert_eq!((slow.gate(0.05), slow.repeats), (Gate::Fails, 0));
}

#[test]
fn a_hundredth_of_the_launches_may_be_lost() {
    let with = |lost| {
        run_ranks(1, |program| {
            (0..lost).for_each(|_| program.lost_kernel());
            program.steps(400, |program, _| program.kernel("k", 100 * US));
        })
    };
    assert_eq!([2, 8].map(|lost| diff(&with(lost), &with(0)).gate(0.05)), [Gate::Passes, Gate::CannotTell]);
}

#[test]
fn a_metric_keeps_the_gate_that_its_baseline_had() {
    let with = |text: &str| Summary { metrics: vec![text.parse().unwrap()], ..kernels(&[("k", 1000)]) };
    assert_eq!(diff(&with("grind=3 ns"), &with("grind=1 ns,gate")).gate(0.05), Gate::Fails);
}

#[test]
fn commits_that_each_pass_fail_once_they_add_up() {
    let values: Vec<f64> =
        (0..14).map(|commit: i32| 1.02f64.powi((commit - 7).max(0)) + f64::from(commit % 2) / 1e3).collect();
    let found = |commits: usize, first| {
        drift(&values[..commits], first, 0.03, 0.05).map(|(growth, _)| (100.0 * growth).round())
    };
    assert_eq!([found(12, 0), found(14, 0), found(14, 11)], [None, Some(13.0), None]);
}
