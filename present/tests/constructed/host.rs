//! Changes on the host, and runs without a GPU.

use warplens_analysis::{Summary, Table};
use warplens_present::words;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Gate, RowKind, RowVerdict, Verdict, compare};

use crate::program::{US, diff, diff_row, highlights, row, run_ranks, steps};

#[test]
fn host_time_is_blamed_on_the_innermost_range_that_does_not_just_wait() {
    let with = |logging_us| {
        steps(40, |program, _| {
            program.range("output", |program| program.range("logging", |program| program.work(logging_us * US)));
            program.kernel("k", 1000 * US);
        })
    };
    let result = diff(&with(600), &with(100));
    assert_eq!(highlights(&result), ["logging"]);
    assert_eq!(
        words::comparison::sentences(&result, &result.causes),
        ["GPU idle time grew from 105 µs to 605 µs per step."]
    );
}

#[test]
fn the_host_alone_needs_a_wide_margin_until_noise_is_measured_or_a_cause_shows() {
    let with = |host_us, waits_us| {
        steps(40, |program, _| {
            program.work(host_us * US);
            (0..waits_us / 50).for_each(|_| program.call("cuStreamSynchronize", 50 * US));
            program.kernel("k", 1000 * US);
        })
    };
    assert_eq!(
        [1150, 1400, 1700].map(|us| diff(&with(us, 0), &with(1000, 0)).gate(0.05)),
        [Gate::Passes, Gate::CannotTell, Gate::Fails]
    );
    assert_eq!(diff(&with(1000, 400), &with(1000, 0)).verdict, Verdict::Regressed);
    let quiet = [990, 1000, 1010, 995, 1005].map(|us| with(us, 0));
    assert_eq!(compare(&with(1160, 0), &Vec::from_iter(&quiet), None).verdict, Verdict::Regressed);
}

#[test]
fn without_a_gpu_a_range_counts_if_it_moved_against_the_rest() {
    let with = |x_us, z_us| {
        steps(8, |program, _| {
            program.range("x", |program| program.work(x_us * US));
            program.range("z", |program| program.work(z_us * US));
        })
    };
    let result = diff(&with(1000, 1500), &with(1000, 1000));
    assert_eq!((result.gate(0.05), highlights(&result)), (Gate::Fails, vec!["z"]));
    assert_eq!(
        [with(1250, 1250), with(500, 1500)].map(|run| diff(&run, &with(1000, 1000)).verdict),
        [Verdict::Unchanged; 2]
    );
}

#[test]
fn in_a_run_of_a_few_milliseconds_the_host_does_not_decide() {
    let with = |host_us, kernel_us| {
        steps(10, |program, _| {
            program.work(host_us * US);
            program.kernel("k", kernel_us * US);
        })
    };
    let verdicts = [with(200, 100), with(20, 112)].map(|run| diff(&run, &with(100, 100)).verdict);
    assert_eq!(verdicts, [Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn python_frames_are_the_same_when_their_lines_have_moved() {
    let with = |line| steps(8, |program, _| program.range(&format!("train.py({line}): forward"), |it| it.work(US)));
    let result = diff(&with(48), &with(42));
    assert!(result.tree.len() == 2 && result.tree.iter().all(|range| range.host.verdict == RowVerdict::Unchanged));
}

/// One sample in four has its callers, as nsys records them.
fn sampled(z_in_pow: usize, scale: usize) -> Summary {
    let (main, pow) = (("main", "solver"), [("pow@@GLIBC_2.29", "libm.so.6"), ("__ieee754_pow_fma", "libm.so.6")]);
    run_ranks(1, |program| {
        for (routine, in_pow) in [(("tendencies_x", "solver"), 100), (("tendencies_z", "solver"), z_in_pow)] {
            for (count, stack) in [(150, &[main, routine][..]), (in_pow, &[main, routine, pow[0], pow[1]])] {
                program.samples(count * scale / 50, stack);
                program.samples(3 * count * scale / 50, &stack[stack.len() - 1..]);
            }
        }
    })
}

#[test]
fn samples_without_callers_share_those_of_their_function() {
    let whole = sampled(100, 50).whole;
    let inclusive = |name| row(&whole, Table::Functions, name).inclusive_ns;
    assert_eq!([inclusive("main"), inclusive("tendencies_z")], [Some(2_000_000_000), Some(1_000_000_000)]);
}

#[test]
fn library_time_counts_for_the_routine_that_called_it_beyond_the_counting_error() {
    let result = diff(&sampled(250, 50), &sampled(100, 50));
    assert_eq!((result.verdict, result.top_row().unwrap().kind), (Verdict::Regressed, RowKind::Function));
    assert!(headline(&result).ends_with("Slower: tendencies_z (+60.0%, mostly in pow)."), "{}", headline(&result));
    assert_eq!(
        diff_row(&diff(&sampled(250, 1), &sampled(100, 1)), "tendencies_z").change.verdict,
        RowVerdict::Unchanged
    );
}

#[test]
fn less_noise_is_assumed_where_the_gpu_fills_the_step() {
    let with = |host_us| {
        steps(40, |program, _| {
            program.work(host_us * US);
            program.kernel("k", 9_000 * US);
        })
    };
    assert_eq!([2_200, 2_800].map(|us| diff(&with(us), &with(1_000)).gate(0.05)), [Gate::CannotTell, Gate::Fails]);
}

#[test]
fn on_a_drifting_machine_a_range_that_outgrew_the_rest_does_not_pass() {
    let with = |[x_us, z_us]: [i64; 2]| {
        steps(40, |program, _| {
            program.range("x", |program| program.work(x_us * US));
            program.range("z", |program| program.work(z_us * US));
        })
    };
    let baselines = [[3100, 3700], [3850, 4600], [3300, 3950]].map(with);
    let against = |times| compare(&with(times), &Vec::from_iter(&baselines), None);
    assert_eq!([[3350, 5400], [3900, 4700]].map(|times| against(times).gate(0.05)), [Gate::CannotTell, Gate::Passes]);
    assert!(headline(&against([3350, 5400])).starts_with("z is 17% slower than in any baseline"));
}

#[test]
fn a_long_call_that_keeps_the_gpu_idle_is_set_up_and_a_short_one_is_work() {
    let work_us = |call_us| {
        let summary = run_ranks(1, |program| {
            program.kernel("first", US);
            program.work(10 * US);
            program.call("cudaMalloc", call_us * US);
            program.kernel("second", US);
        });
        summary.measures.work_ns.unwrap() / 1000
    };
    assert_eq!([work_us(100), work_us(400)], [116, 16]);
}

#[test]
fn a_jump_among_the_baselines_is_noise_only_up_to_ten_times_the_usual_one() {
    let with = |us| steps(40, |program, _| program.kernel("k", us * US));
    let band = |earlier: i64| {
        let baselines = [1000, 1020, 1000, 1020, earlier].map(with);
        compare(&with(1000), &Vec::from_iter(&baselines), None).gpu().unwrap().band
    };
    assert!(band(1120) > 1.5 * band(1500), "{} {}", band(1120), band(1500));
}
