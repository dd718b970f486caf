//! Seeded properties: no time escapes a verdict, wherever it is spent.

use warplens_analysis::Summary;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Gate, Verdict, compare};

use crate::program::{Program, US, run_ranks};

const SEEDS: u64 = 300;
const STEP_US: i64 = 4_000;

/// What stays the same between a baseline and its run.
#[derive(Clone, Copy, Debug)]
struct Shape {
    steps: usize,
    ranks: u64,
    has_ranges: bool,
    has_other_loop: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    LongerKernel,
    MoreLaunches,
    NewKernel,
    Copy,
    Host,
    HostInRange,
    Mpi,
    BetweenSteps,
}

const WORKS: [Work; 8] = {
    use Work::*;
    [LongerKernel, MoreLaunches, NewKernel, Copy, Host, HostInRange, Mpi, BetweenSteps]
};

impl Shape {
    fn random(luck: &mut fastrand::Rng) -> Shape {
        Shape {
            steps: luck.usize(20..150),
            ranks: luck.u64(1..3),
            has_ranges: luck.bool(),
            has_other_loop: luck.bool(),
        }
    }

    /// `extra` has the microseconds that each step takes longer, and `lost` says which steps lose a kernel's record.
    fn play(self, card: u64, (work, extra): (Work, &[i64]), lost: &[usize], luck: &mut fastrand::Rng) -> Summary {
        let host_us = luck.i64(980..1020);
        let step = |program: &mut Program, number: usize| {
            let extra_ns = |wanted| if work == wanted { extra.get(number).map_or(0, |us| us * US) } else { 0 };
            program.kernel("flux", 2_000 * US + extra_ns(Work::LongerKernel));
            match extra_ns(work) {
                0 => {}
                ns if work == Work::MoreLaunches => (0..3).for_each(|_| program.kernel("flux", ns / 3)),
                ns if work == Work::NewKernel => program.kernel("filter", ns),
                ns if work == Work::Copy => program.copy_to_host(ns, false),
                _ => {}
            }
            program.synchronize();
            program.work(host_us * US + extra_ns(Work::Host));
            program.mpi("MPI_Allreduce", 10 * US + extra_ns(Work::Mpi));
            (extra_ns(Work::HostInRange) > 0).then(|| program.range("output", |it| it.work(extra_ns(work))));
            if lost.contains(&number) {
                program.lost_kernel()
            } else {
                program.kernel("update", 1_000 * US)
            }
            program.synchronize();
            extra_ns(Work::BetweenSteps)
        };
        run_ranks(self.ranks, |program| {
            program.on_card(card * 8 + program.rank);
            program.range("init", |program| program.work(30_000 * US));
            for _ in 0..if self.has_other_loop { self.steps / 2 } else { 0 } {
                program.kernel("relax", 1_500 * US);
                program.synchronize();
            }
            for number in 0..self.steps {
                let mut gap_ns = 0;
                match self.has_ranges {
                    true => program.range("STEP", |program| gap_ns = step(program, number)),
                    false => gap_ns = step(program, number),
                }
                program.work(gap_ns);
            }
        })
    }

    fn plain(self, luck: &mut fastrand::Rng) -> Summary {
        self.play(0, (Work::Host, &[]), &[], luck)
    }
}

/// Adds 13% to 400% to the loop after its first tenth, in some of its steps. Nothing follows the last.
fn extra_us(steps: usize, luck: &mut fastrand::Rng) -> Vec<i64> {
    let late = steps.div_ceil(10)..steps - 1;
    let total_us = STEP_US * steps as i64 * [13, 15, 20, 50, 400][luck.usize(..5)] / 100;
    let (pieces, mut extra) = ([1, 2, 3, 10, 200][luck.usize(..5)], vec![0; steps]);
    (0..pieces).for_each(|_| extra[luck.usize(late.clone())] += total_us / pieces);
    extra
}

#[test]
fn a_loop_that_is_a_tenth_longer_never_passes() {
    for seed in 0..SEEDS {
        let luck = &mut fastrand::Rng::with_seed(seed);
        let (shape, work, card) = (Shape::random(luck), WORKS[luck.usize(..WORKS.len())], luck.u64(..2));
        let baselines: Vec<Summary> = (0..luck.usize(1..6)).map(|_| shape.plain(luck)).collect();
        let run = shape.play(card, (work, &extra_us(shape.steps, luck)), &[], luck);
        let result = compare(&run, &Vec::from_iter(&baselines), None);
        assert_ne!(result.gate(0.05), Gate::Passes, "seed {seed}, {shape:?}, {work:?}: {}", headline(&result));
    }
}

#[test]
fn the_same_loop_always_passes() {
    for seed in 0..SEEDS / 3 {
        let luck = &mut fastrand::Rng::with_seed(seed);
        let shape = Shape::random(luck);
        let runs: Vec<Summary> = (0..luck.usize(2..7)).map(|_| shape.plain(luck)).collect();
        let result = compare(&runs[0], &Vec::from_iter(&runs[1..]), None);
        assert_eq!(result.verdict, Verdict::Unchanged, "seed {seed}, {shape:?}: {}", headline(&result));
    }
}

#[test]
fn a_run_that_lost_records_or_never_reached_the_loop_is_no_pass_and_no_gain() {
    for seed in 0..SEEDS / 3 {
        let luck = &mut fastrand::Rng::with_seed(seed);
        let shape = Shape::random(luck);
        let lost = luck.choose_multiple(1..shape.steps - 1, shape.steps / 30 + 1);
        for run in [shape.play(0, (Work::Host, &[]), &lost, luck), Shape { steps: 0, ..shape }.plain(luck)] {
            let result = compare(&run, &[&shape.plain(luck)], None);
            let seen = (result.verdict, result.gate(10.0));
            assert_eq!(
                seen,
                (Verdict::Incomparable, Gate::CannotTell),
                "seed {seed}, {shape:?}: {}",
                headline(&result)
            );
        }
    }
}

#[test]
fn the_phases_add_up_to_the_run() {
    for seed in 0..SEEDS {
        let luck = &mut fastrand::Rng::with_seed(seed);
        let (shape, work) = (Shape::random(luck), WORKS[luck.usize(..WORKS.len())]);
        let run = shape.play(0, (work, &extra_us(shape.steps, luck)), &[], luck);
        let (phases, run_ns) = (run.phases(), run.run.extent.unwrap().duration_ns());
        assert_eq!(phases.iter().map(|phase| phase.total_ns).sum::<u64>(), run_ns, "seed {seed}");
        // The extra time is in a loop, and not in the rest that makes up the sum.
        assert!(phases.last().unwrap().total_ns < run_ns / 20, "seed {seed}, {shape:?}, {work:?}: {phases:?}");
    }
}
