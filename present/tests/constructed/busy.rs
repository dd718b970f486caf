//! A busy machine is told from slower code, and from a program that sleeps.

use fastrand::Rng;
use warplens_analysis::Summary;
use warplens_present::words::comparison::headline;
use warplens_profile::Counter;
use warplens_verdict::{Gate, RowVerdict, Verdict};

use crate::program::{Program, US, diff, highlights, run};

/// Takes the CPU away after slices of up to 3 ms, for `load` times as long.
struct Scheduler {
    luck: Rng,
    load: i64,
    slice_left: i64,
}

impl Scheduler {
    fn compute(&mut self, program: &mut Program, mut ns: i64) {
        while ns > self.slice_left {
            program.work(self.slice_left);
            ns -= self.slice_left;
            self.slice_left = self.luck.i64(500 * US..3000 * US);
            sleep(program, self.load * self.luck.i64(500 * US..3000 * US));
        }
        program.work(ns);
        self.slice_left -= ns;
    }
}

fn sleep(program: &mut Program, ns: i64) {
    if ns > 0 {
        program.part.counter(Counter::ON_CPU, "", None).extend([(program.now, 0.0), (program.now + ns, 1.0)]);
        program.work(ns);
    }
}

fn solver(load: i64, flux_us: i64, sleep_us: i64) -> Summary {
    let mut scheduler = Scheduler { luck: Rng::with_seed((load + flux_us) as u64), load, slice_left: US };
    run(|program| {
        sleep(program, US);
        program.steps(60, |program, _| {
            program.range("advance", |program| scheduler.compute(program, 4000 * US));
            program.range("flux", |program| {
                scheduler.compute(program, flux_us * US);
                sleep(program, sleep_us * US);
            });
        });
    })
}

#[test]
fn waiting_for_a_cpu_is_a_part_of_the_step_and_a_finding() {
    let busy = solver(3, 4000, 0);
    let parts = busy.breakdown.unwrap();
    assert!((parts.compute_ns / 8e6 - 1.0).abs() < 0.03 && parts.ready_ns > 0.7 * parts.total_ns, "{parts:?}");
    assert_eq!(busy.findings[0].kind(), "busy-machine");
    let sleepy = solver(0, 4000, 20_000);
    assert_eq!((sleepy.breakdown.unwrap().ready_ns, sleepy.findings.len()), (0.0, 0));
}

#[test]
fn the_machine_makes_no_verdict_in_either_direction() {
    let (quiet, busy) = (solver(0, 4000, 0), solver(3, 4000, 0));
    for result in [diff(&busy, &quiet), diff(&quiet, &busy), diff(&busy, &solver(1, 4000, 0))] {
        assert_eq!((result.verdict, result.gate(0.05)), (Verdict::Unchanged, Gate::Passes), "{}", headline(&result));
        assert!(headline(&result).contains("times are CPU time outside MPI"));
    }
}

#[test]
fn slower_code_fails_whichever_side_had_the_busy_machine() {
    for [load, baseline_load] in [[3, 0], [0, 3], [1, 3]] {
        let result = diff(&solver(load, 6000, 0), &solver(baseline_load, 4000, 0));
        assert_eq!((result.gate(0.05), highlights(&result)), (Gate::Fails, vec!["flux"]), "{}", headline(&result));
    }
}

#[test]
fn a_new_sleep_is_not_put_down_to_the_machine() {
    assert_eq!(diff(&solver(0, 4000, 4000), &solver(0, 4000, 0)).gate(0.05), Gate::Fails);
    for [load, baseline_load] in [[0, 3], [1, 0]] {
        assert_ne!(diff(&solver(load, 4000, 4000), &solver(baseline_load, 4000, 0)).gate(0.05), Gate::Passes);
    }
}

#[test]
fn a_busy_host_does_not_make_a_gpu_program_regress() {
    let with = |load| {
        let mut scheduler = Scheduler { luck: Rng::with_seed(1), load, slice_left: US };
        run(|program| {
            sleep(program, US);
            program.steps(60, |program, _| {
                scheduler.compute(program, 4000 * US);
                program.kernel("k", 1000 * US);
            });
        })
    };
    let result = diff(&with(3), &with(0));
    assert_eq!(result.verdict, Verdict::Incomparable);
    assert!(headline(&result).contains("This run waited for a CPU for"), "{}", headline(&result));
}

#[test]
fn a_library_function_that_gains_a_caller_is_not_removed() {
    let (own, pow) = (("flux", "solver"), ("__ieee754_pow_fma", "libm.so.6"));
    let with = |bare, called| {
        run(|program| {
            program.samples(400, &[own]);
            program.samples(bare, &[pow]);
            program.samples(called, &[own, pow]);
        })
    };
    assert!(diff(&with(300, 100), &with(60, 0)).rows.iter().all(|row| row.change.verdict != RowVerdict::Removed));
}
