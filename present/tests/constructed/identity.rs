//! Kernels through edits, under each compiler's way of naming them.

use fastrand::Rng;
use proptest::prelude::*;
use warplens_analysis::Summary;
use warplens_verdict::{Comparison, RowKind, RowVerdict, Verdict, compare};

use crate::program::{US, diff, diff_row, shape, steps};

/// Names a kernel by its routine, line, and place among the routine's kernels.
type Compiler = fn(&str, u32, usize) -> String;

const COMPILERS: [Compiler; 5] = [
    |routine, line, _| format!("m_flow_{routine}_{line}_gpu"),
    |routine, line, place| format!("nvkernel_m_flow_{routine}__F1L{line}_{}", 2 * place + 2),
    |routine, line, place| format!("{routine}$m_flow_$ck_L{line}_{}_cce$noloop$form", place + 1),
    |routine, line, _| format!("__omp_offloading_30_{:x}__QMm_flowP{routine}_l{line}", line * 77),
    |routine, _, place| format!("__m_flow_MOD_{routine}$_omp_fn${place}"),
];

#[derive(Clone, Debug)]
struct Loop {
    routine: &'static str,
    line: u32,
    ns: f64,
    registers: u32,
}

/// The x, y and z loops of `s_weno` differ only by their lines, and by 4% in time.
fn source() -> Vec<Loop> {
    let loops = [
        ("s_weno", 702, 167),
        ("s_weno", 821, 174),
        ("s_weno", 940, 181),
        ("s_flux", 50, 90),
        ("s_flux", 70, 260),
        ("s_rk", 12, 110),
    ];
    loops.map(|(routine, line, us)| Loop { routine, line, ns: f64::from(us * 1000), registers: 94 }).to_vec()
}

fn names(compiler: Compiler, source: &[Loop]) -> Vec<String> {
    let place = |at: usize| source[..at].iter().filter(|earlier| earlier.routine == source[at].routine).count();
    source.iter().enumerate().map(|(at, each)| compiler(each.routine, each.line, place(at))).collect()
}

/// Each kernel is up to 0.5% off in each run.
fn record(compiler: Compiler, source: &[Loop], seed: u64) -> Summary {
    let mut rng = Rng::with_seed(seed);
    let kernels: Vec<_> = names(compiler, source)
        .into_iter()
        .zip(source)
        .map(|(name, each)| (name, each.ns * (0.995 + 0.01 * rng.f64()), each.registers))
        .collect();
    steps(6, |program, _| {
        kernels.iter().for_each(|(name, ns, registers)| program.launch(name, *ns as i64, shape(*registers)))
    })
}

fn shifted(source: &[Loop], lines: u32) -> Vec<Loop> {
    source.iter().map(|each| Loop { line: each.line + lines, ..each.clone() }).collect()
}

fn old_names(comparison: &Comparison, names: &[String]) -> Vec<Option<String>> {
    names.iter().map(|name| diff_row(comparison, name).baseline_name.clone()).collect()
}

#[test]
fn a_kernel_that_is_a_tenth_slower_is_found_through_moved_lines() {
    for (compiler, seed) in COMPILERS.into_iter().flat_map(|compiler| (0..3).map(move |seed| (compiler, seed))) {
        let (mut rng, before) = (Rng::with_seed(seed), source());
        let baselines = [(); 3].map(|()| record(compiler, &before, rng.u64(..)));
        for trial in 0..20 {
            // The first three make one kernel take over another's old name.
            let mut after = shifted(&before, [119, 238, 20, rng.u32(1..40)][rng.usize(..4)]);
            let slow = (trial % 2 == 1).then(|| rng.usize(..after.len()));
            slow.into_iter().for_each(|at| (after[at].ns, after[at].registers) = (1.1 * after[at].ns, 32));
            let (comparison, new) = (
                compare(&record(compiler, &after, rng.u64(..)), &Vec::from_iter(&baselines), None),
                names(compiler, &after),
            );

            assert_eq!(
                old_names(&comparison, &new),
                names(compiler, &before).into_iter().map(Some).collect::<Vec<_>>()
            );
            let moved: Vec<_> = comparison
                .rows
                .iter()
                .filter(|row| row.kind == RowKind::Kernel && row.change.verdict != RowVerdict::Unchanged)
                .collect();
            assert_eq!(moved.iter().map(|row| &row.name).collect::<Vec<_>>(), Vec::from_iter(slow.map(|at| &new[at])));
            assert!(
                moved.iter().all(|row| warplens_present::words::comparison::sentences(&comparison, &row.causes)[0]
                    == "Registers fell from 94 to 32.")
            );
            assert_eq!(comparison.verdict, if slow.is_some() { Verdict::Regressed } else { Verdict::Unchanged });
        }
    }
}

#[test]
fn a_kernel_added_in_the_middle_of_a_routine_takes_no_others_past() {
    for (compiler, at) in COMPILERS.into_iter().flat_map(|compiler| (0..3).map(move |at| (compiler, at))) {
        // It lands on the line of the loop that it pushes down, and has that loop's launch shape.
        let before = source();
        let after = [
            &before[..at],
            &[Loop { ns: 120_000.0, ..before[at].clone() }],
            &shifted(&before[at..3], 30),
            &before[3..],
        ]
        .concat();
        let (new, old) = (record(compiler, &after, 1), record(compiler, &before, 2));

        let mut expected: Vec<Option<String>> = names(compiler, &before).into_iter().map(Some).collect();
        expected.insert(at, None);
        let added = diff(&new, &old);
        assert_eq!((old_names(&added, &names(compiler, &after)), added.verdict), (expected, Verdict::Regressed));

        let removed = diff(&old, &new);
        let gone: Vec<&String> =
            removed.rows.iter().filter(|row| row.change.verdict == RowVerdict::Removed).map(|row| &row.name).collect();
        assert_eq!((gone, removed.verdict), (vec![&names(compiler, &after)[at]], Verdict::Improved));
    }
}

#[test]
fn a_match_among_twins_is_called_a_guess() {
    let twins = |count: u32| {
        (0..count).map(|at| Loop { routine: "s_a", line: 10 + at, ns: 1e5, registers: 94 }).collect::<Vec<_>>()
    };
    let comparison = diff(&record(COMPILERS[4], &twins(3), 1), &record(COMPILERS[4], &twins(2), 2));
    let paired = comparison.rows.iter().filter(|row| row.kind == RowKind::Kernel && row.baseline_name.is_some());
    assert_eq!(
        paired
            .map(|row| row.guessed
                && warplens_present::words::comparison::sentences(&comparison, &row.causes)[0].ends_with("is a guess."))
            .collect::<Vec<_>>(),
        [true, true]
    );
}

#[test]
fn a_cpp_kernel_keeps_its_past_when_it_gains_a_parameter() {
    let with = |name: &'static str| steps(6, move |program, _| program.kernel(name, 100 * US));
    let comparison = diff(&with("scale(float*, int)"), &with("scale(float*)"));
    assert_eq!(diff_row(&comparison, "scale(float*, int)").baseline_name.as_deref(), Some("scale(float*)"));
}

#[test]
fn compilers_that_spell_a_routine_differently_still_line_up() {
    let comparison = diff(&record(COMPILERS[2], &source(), 1), &record(COMPILERS[0], &source(), 2));
    assert_eq!(diff_row(&comparison, "m_flow::s_weno").baseline_name.as_deref(), Some("m_flow_s_weno"));
}

/// The source after each loop has slowed or sped up, and some have gone.
fn edited_source() -> impl Strategy<Value = Vec<Loop>> {
    let edits =
        proptest::collection::vec(proptest::option::weighted(0.9, prop_oneof![Just(1.0), 0.7..1.4f64]), source().len());
    edits.prop_map(|edits| {
        source()
            .into_iter()
            .zip(edits)
            .filter_map(|(each, factor)| Some(Loop { ns: each.ns * factor?, ..each }))
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn moving_line_numbers_changes_no_verdict(after in edited_source(), compiler in 0..COMPILERS.len(), lines in prop_oneof![Just(119), Just(20), 1..500u32]) {
        let compiler = COMPILERS[compiler];
        let verdicts = |after: &[Loop]| {
            let comparison = diff(&record(compiler, after, 1), &record(compiler, &source(), 2));
            let of_kernel = |name: &String| comparison.rows.iter().find(|row| row.name == *name && row.change.ns.is_some()).map(|row| row.change.verdict);
            (comparison.verdict, names(compiler, after).iter().map(of_kernel).collect::<Vec<_>>())
        };
        prop_assert_eq!(verdicts(&after), verdicts(&shifted(&after, lines)));
    }

    #[test]
    fn swapping_the_sides_swaps_each_rows_verdict(after in edited_source(), compiler in 0..COMPILERS.len(), lines in 0..300u32) {
        let (new, old) = (record(COMPILERS[compiler], &shifted(&after, lines), 1), record(COMPILERS[compiler], &source(), 2));
        let (forth, back) = (diff(&new, &old), diff(&old, &new));
        prop_assert_eq!(forth.rows.len(), back.rows.len());
        for row in &forth.rows {
            let opposite = match row.change.verdict {
                RowVerdict::Regressed => RowVerdict::Improved,
                RowVerdict::Improved => RowVerdict::Regressed,
                RowVerdict::Added => RowVerdict::Removed,
                RowVerdict::Removed => RowVerdict::Added,
                RowVerdict::Unchanged => RowVerdict::Unchanged,
            };
            let name = row.baseline_name.as_ref().unwrap_or(&row.name);
            prop_assert!(back.rows.iter().any(|other| (other.kind, &other.name, other.change.verdict) == (row.kind, name, opposite)), "{row:?}");
        }
    }
}
