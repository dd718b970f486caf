//! Recordings that were made in turns, or in one job, and the user's metrics beside a noisy clock.

use fastrand::Rng;
use warplens_analysis::Summary;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Comparison, Design, Gate, PairChange, Verdict, compare, compare_repeated};

use crate::program::{US, diff, steps};

const MAX_ROUNDS: usize = 12;
const GATE: f64 = 0.05;

/// The host has nine tenths of its step, which takes `factor` times 10 ms.
fn recording(factor: f64) -> Summary {
    steps(10, |program, _| {
        program.work(((10_000.0 * factor - 1000.0) * US as f64) as i64);
        program.kernel("k", 1000 * US);
    })
}

/// With a standard deviation of 5%.
fn noise(luck: &mut Rng) -> f64 {
    (0.05 * ((0..12).map(|_| luck.f64()).sum::<f64>() - 6.0)).exp()
}

/// Looks after every round, as `measure` does. The machine gets slower by `drift` with each recording.
fn measure(luck: &mut Rng, slower: f64, drift: f64) -> Comparison {
    let (mut runs, mut baselines) = (Vec::new(), Vec::new());
    loop {
        let [first, second] = [0, 1].map(|turn| drift.powi(2 * runs.len() as i32 + turn));
        let [own, other] = if runs.len() % 2 == 0 { [second, first] } else { [first, second] };
        runs.push(recording(slower * own * noise(luck)));
        baselines.push(recording(other * noise(luck)));
        let (repeats, all) = (Vec::from_iter(&runs[1..]), Vec::from_iter(&baselines));
        let result = compare_repeated(&runs[0], &repeats, &all, None, Design::InTurns { limit: GATE });
        if result.rounds.unwrap().is_settled || runs.len() == MAX_ROUNDS {
            return result;
        }
    }
}

/// The shares that fail and that pass, and the mean count of rounds.
fn trials(count: usize, slower: f64, drift: f64) -> [f64; 3] {
    let mut luck = Rng::with_seed(21);
    let results: Vec<Comparison> = (0..count).map(|_| measure(&mut luck, slower, drift)).collect();
    let mean = |figure: &dyn Fn(&Comparison) -> f64| results.iter().map(figure).sum::<f64>() / count as f64;
    let share = |wanted| mean(&|result| (result.gate(GATE) == wanted).into());
    let figures = [share(Gate::Fails), share(Gate::Passes), mean(&|result| result.rounds.unwrap().count.into())];
    println!("{count} trials, {slower} times as slow, drift {drift}: fail, pass, rounds {figures:?}");
    figures
}

#[test]
fn unchanged_code_passes_though_every_round_is_looked_at() {
    let [fails, passes, _] = trials(300, 1.0, 1.0);
    assert!(fails <= 0.01 && passes >= 0.9);
}

#[test]
fn a_fifth_more_on_the_host_fails_within_eight_rounds() {
    let [fails, _, rounds] = trials(300, 1.2, 1.0);
    assert!(fails >= 0.98 && rounds <= 8.0);
}

#[test]
fn a_machine_that_drifts_does_no_harm() {
    assert_eq!([trials(30, 1.0, 1.03)[0], trials(30, 1.3, 1.03)[0]], [0.0, 1.0]);
}

#[test]
fn rounds_that_run_out_over_the_gate_do_not_pass() {
    let (runs, baselines) = ([1.02, 1.2, 1.04].map(recording), [1.0, 1.1, 0.97].map(recording));
    let result = compare_repeated(
        &runs[0],
        &[&runs[1], &runs[2]],
        &Vec::from_iter(&baselines),
        None,
        Design::InTurns { limit: GATE },
    );
    assert_eq!(result.gate(GATE), Gate::CannotTell);
    assert!(headline(&result).contains("After 3 rounds, it is still not sure"), "{}", headline(&result));
}

fn with_grind(factor: f64, grind: f64) -> Summary {
    Summary { metrics: vec![format!("grind={grind},gate").parse().unwrap()], ..recording(factor) }
}

#[test]
fn a_steady_metric_decides_only_where_the_clock_is_measured_to_be_noisy() {
    let gate = |run: &Summary, clocks: &[f64]| {
        let baselines: Vec<Summary> =
            (0..).zip(clocks).map(|(at, &it)| with_grind(it, 1.0 + 0.002 * f64::from(at % 2))).collect();
        compare(run, &Vec::from_iter(&baselines), None).gate(GATE)
    };
    let noisy = [1.0, 1.3, 0.95, 1.25, 1.02];
    assert_eq!([1.0, 1.2].map(|grind| gate(&with_grind(1.5, grind), &noisy)), [Gate::Passes, Gate::Fails]);
    assert_eq!(compare(&recording(1.5), &Vec::from_iter(&noisy.map(recording)), None).gate(GATE), Gate::CannotTell);
    assert_eq!(gate(&with_grind(1.2, 1.0), &[1.0, 1.01, 0.995, 1.0, 1.005]), Gate::Fails);
}

#[test]
fn earlier_pairs_give_the_noise_of_a_baseline_from_the_same_job() {
    let base = with_grind(1.0, 1.0);
    let changes = [1.004, 0.993, 1.006, 1.25, 0.997, 1.002];
    let pairs = changes.map(|grind| PairChange::of(&diff(&with_grind(1.0, grind), &base)).unwrap());
    let verdict =
        |grind, pairs| compare_repeated(&with_grind(1.0, grind), &[], &[&base], None, Design::InOneJob(pairs)).verdict;
    assert_eq!(
        [verdict(1.08, &[]), verdict(1.08, &pairs), verdict(1.02, &pairs)],
        [Verdict::Unchanged, Verdict::Regressed, Verdict::Unchanged]
    );
}

#[test]
fn what_differs_besides_the_code_is_in_the_headline() {
    let with = |driver: &str, compiler: &str| {
        let mut run = Summary { context: [("compiler".to_owned(), compiler.to_owned())].into(), ..recording(1.0) };
        run.run.drivers = vec![driver.to_owned()];
        run
    };
    let said = headline(&diff(&with("560", "nvhpc 25.3"), &with("550", "nvhpc 24.11")));
    assert!(said.ends_with(
        "Besides the code, compiler changed from nvhpc 24.11 to nvhpc 25.3 and driver changed from 550 to 560."
    ));
    assert_eq!(diff(&with("550", "gcc"), &recording(1.0)).differences, []);
}
