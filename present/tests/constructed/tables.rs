use proptest::prelude::*;
use warplens_analysis::{Options, Summary, Table, analyse, tables_within};
use warplens_profile::{Detail, Launch, ProfileBuilder, RangeStyle, Total, Window};
use warplens_verdict::{Verdict, compare};

use crate::program::{US, profile, row, run, steps};

fn range_names(summary: &Summary) -> Vec<&str> {
    let mut names: Vec<&str> = summary.whole.rows(Table::Ranges).iter().map(|row| row.name.as_str()).collect();
    names.sort_unstable();
    names
}

#[test]
fn counters_fold_and_recurring_numbers_stay() {
    let profile = profile(1, |program| {
        for step in 0..12 {
            program.range(&format!("step {step}"), |program| {
                for name in ["invoke_0", "invoke_1", "linear.py:109", &format!("conv2d, op_id = {}", 3171 + step)] {
                    program.range(name, |program| program.work(10 * US));
                }
            });
        }
    })
    .into_lazy_parts();
    let folded = analyse(&profile, &Options::default()).unwrap();
    assert_eq!(range_names(&folded), ["conv2d, op_id = N", "invoke_0", "invoke_1", "linear.py:109", "step N"]);

    let exact = analyse(&profile, &Options { exact_names: true, ..Options::default() }).unwrap();
    assert_eq!((range_names(&exact).len(), exact.steps()), (27, folded.steps()));
}

#[test]
fn a_range_has_the_gpu_work_that_it_launched_wherever_that_ran() {
    let summary = steps(4, |program, _| {
        program.range("launches", |program| (0..2).for_each(|_| program.kernel("k", 100 * US)));
        program.range("waits", |program| program.copy_to_host(10 * US, false));
    });
    let gpu = |name| row(&summary.whole, Table::Ranges, name).gpu.unwrap();
    assert_eq!((gpu("launches").ops, gpu("launches").busy_ns, gpu("launches").wait_ns), (8, 800_000, 0));
    assert_eq!((gpu("waits").busy_ns, gpu("waits").wait_ns), (40_000, 4 * 194_998));
    assert_eq!(row(&summary.whole, Table::Tree, "waits").path, ["STEP", "waits"]);
}

#[test]
fn a_start_end_range_that_cuts_across_does_not_take_children() {
    let summary = run(|program| {
        let crossing = Detail::Range { domain: None, style: RangeStyle::StartEnd, payload: None };
        for (name, detail, start, end) in
            [("outer", Detail::RANGE, 0, 100), ("async", crossing, 50, 150), ("inner", Detail::RANGE, 60, 70)]
        {
            let (thread, label) = (program.part.thread(1), program.part.label(name, detail));
            program.part.push(thread, label, start, end, None);
        }
    });
    assert_eq!(row(&summary.whole, Table::Tree, "inner").path, ["outer", "inner"]);
    assert_eq!(row(&summary.whole, Table::Tree, "outer").self_ns, Some(90));
}

#[test]
fn nesting_ten_thousand_deep_keeps_its_totals_and_is_reported() {
    let summary = run(|program| {
        let (thread, label) = (program.part.thread(1), program.part.label("recurse", Detail::RANGE));
        (0..10_000).for_each(|depth| program.part.push(thread, label, depth, 20_000 - depth, None));
    });
    assert_eq!(
        (row(&summary.whole, Table::Ranges, "recurse").count, summary.whole.rows(Table::Tree).len()),
        (10_000, 64)
    );
    assert!(
        warplens_present::words::run::note(&summary.run.notes[0]).ends_with("not in the tree (9,936)."),
        "{:?}",
        summary.run.notes
    );
}

#[test]
fn totals_of_two_ranks_pool_to_the_figures_of_their_events() {
    let durations = [[10, 20, 30], [40, 60, 80]];
    let of_events = analyse(
        &profile(2, |program| durations[program.rank as usize].iter().for_each(|&ns| program.kernel("k", ns)))
            .into_lazy_parts(),
        &Options::default(),
    );
    let of_totals = profile(2, |program| {
        let (label, [min, middle, max]) = (
            program.part.label("k", Detail::Kernel(Launch::default())),
            durations[program.rank as usize].map(|ns| ns as u64),
        );
        program.part.push_total(Total {
            label,
            count: 3,
            total_ns: 3 * middle,
            min_ns: Some(min),
            max_ns: Some(max),
            stddev_ns: Some((max - middle) as f64),
        });
    });
    let [timed, pooled] = [of_events, analyse(&of_totals.into_lazy_parts(), &Options::default())]
        .map(|summary| row(&summary.unwrap().whole, Table::Kernels, "k").clone());
    assert_eq!(
        (pooled.count, pooled.total_ns, pooled.min_ns, pooled.max_ns, pooled.stddev_ns),
        (6, 240, Some(10), Some(80), timed.stddev_ns)
    );
    assert_eq!((timed.median_ns, pooled.median_ns), (Some(35.0), None));
}

#[test]
fn a_window_restricts_the_tables() {
    let profile = profile(1, |program| (0..10).for_each(|_| program.mpi("MPI_Barrier", 100)));
    assert_eq!(
        row(&tables_within(&profile.into_lazy_parts(), Window::new(250, 650)), Table::Mpi, "MPI_Barrier").count,
        4
    );
}

fn any_event() -> impl Strategy<Value = (u64, u8, u8, i64, i64, Option<u64>)> {
    let start = prop_oneof![9 => 0..2_000_000i64, 1 => any::<i64>()];
    let duration = prop_oneof![9 => 0..100_000i64, 1 => 0..1i64 << 50];
    (0..3u64, 0..7u8, 0..3u8, start, duration, proptest::option::of(0..20u64))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_events_give_a_summary_that_adds_up(events in proptest::collection::vec(any_event(), 0..120), offset_ns in prop_oneof![Just(0), any::<i64>()]) {
        let mut builder = ProfileBuilder::default();
        for (pid, kind, name, start, duration, link) in events {
            let part = builder.process(pid);
            let stack = part.frame(None, "f", None);
            let kernel = Detail::Kernel(Launch::default());
            let detail = [kernel, kernel, Detail::Fill { bytes: Some(u64::MAX) }, Detail::RANGE, Detail::Api, Detail::Mpi { bytes: None }, Detail::Sample { stack }][usize::from(kind)];
            let owner = if kind < 3 { part.stream(name.into(), 1) } else { part.thread(pid) };
            let label = part.label(&format!("name_{name}"), detail);
            part.push(owner, label, start, start.saturating_add(duration), link);
            part.process.offset_ns = if pid == 1 { offset_ns } else { 0 };
        }
        let summary = &analyse(&builder.finish().into_lazy_parts(), &Options::default()).unwrap();

        if let Some(all) = summary.breakdown {
            let parts = all.compute_ns + all.copy_ns + all.communication_ns + all.idle_ns;
            prop_assert!((parts - all.total_ns).abs() <= 1e-9 * all.total_ns);
        }
        prop_assert!(summary.findings.iter().all(|finding| finding.total_ns > 0));
        prop_assert_eq!(&Summary::decode(&summary.encode().summary, &summary.diagnostics).unwrap(), summary);
        let has_work = [Table::Kernels, Table::Ranges].into_iter().any(|table| summary.has(table));
        let verdict = compare(summary, &[summary], None).verdict;
        let is_whole = summary.diagnostics.iter().next().is_none();
        prop_assert!(verdict == Verdict::Unchanged || (verdict == Verdict::Incomparable && !(has_work && is_whole)));
    }
}

#[test]
fn ranges_that_stay_open_hold_all_the_work_launched_since() {
    let mut builder = ProfileBuilder::default();
    let part = builder.process(1);
    let (thread, call) = (part.thread(1), part.label("cudaLaunchKernel", Detail::Api));
    let kernel = part.label("k", Detail::Kernel(Launch::default()));
    // Every third kernel overlaps the next, on another stream.
    let running = |at: i64| (at * 100 + 20, at * 100 + if at % 3 == 0 { 150 } else { 90 });
    for at in 0..3_000 {
        let stream = part.stream(0, at as u64 % 2);
        part.push(thread, call, at * 100, at * 100 + 10, Some(at as u64));
        part.push(stream, kernel, running(at).0, running(at).1, Some(at as u64));
    }
    let ranges = [("a", 0, 3_000), ("b", 7, 2_999), ("c", 1_000, 1_901)];
    for (name, first, end) in ranges {
        let label = part.label(name, Detail::RANGE);
        part.push(thread, label, first * 100, end * 100 - 1, None);
    }
    let summary = warplens_analysis::analyse(&builder.finish().into_lazy_parts(), &Default::default()).unwrap();

    for (name, first, end) in ranges {
        let gpu = summary.whole.rows(Table::Ranges).iter().find(|row| row.name == name).unwrap().gpu.unwrap();
        let busy: std::collections::BTreeSet<i64> = (first..end).flat_map(|at| running(at).0..running(at).1).collect();
        let span = busy.last().unwrap() + 1 - busy.first().unwrap();
        assert_eq!([gpu.ops, gpu.busy_ns, gpu.span_ns], [end - first, busy.len() as i64, span].map(|n| n as u64));
    }
}
