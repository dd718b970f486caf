use warplens_analysis::{Options, StepSource, Table, analyse};
use warplens_present::words;

use crate::program::{Program, US, profile, row, run, run_ranks, steps};

#[test]
fn slow_steps_at_the_start_are_warm_up_and_later_ones_are_not() {
    let summary =
        steps(30, |program, step| program.kernel("k", if step < 3 || step == 20 { 900 * US } else { 100 * US }));
    let found = summary.steps().unwrap();
    assert_eq!((found.name.as_str(), found.count, found.warm_up), ("STEP", 30, 3));
    let kernel = row(summary.main_tables(), Table::Kernels, "k");
    assert_eq!((kernel.count, kernel.per_step.unwrap().median_ns), (27, 100_000.0));
}

#[test]
fn a_long_loop_in_the_start_up_is_not_the_step() {
    let summary = run(|program| {
        (0..10).for_each(|_| program.range("read block", |program| program.work(50_000 * US)));
        program.range("solve", |program| program.steps(8, |program, _| program.kernel("k", 100 * US)));
    });
    assert_eq!(summary.steps().unwrap().name, "STEP");
    assert_eq!(summary.icicle.iter().map(|node| node.name.as_str()).collect::<Vec<_>>(), ["STEP"]);
}

#[test]
fn the_batch_is_the_step_of_a_few_epochs() {
    let summary = run(|program| {
        (0..3).for_each(|_| {
            program.range("epoch", |program| program.steps(20, |program, _| program.kernel("k", 100 * US)))
        });
    });
    assert_eq!(summary.steps().map(|steps| (steps.name.clone(), steps.count)), Some(("STEP".to_owned(), 60)));
}

#[test]
fn the_set_up_of_each_of_several_cases_is_not_the_step() {
    let summary = run(|program| {
        for _ in 0..5 {
            program.range("set up", |program| program.work(50_000 * US));
            program.steps(20, |program, _| program.kernel("k", 100 * US));
        }
    });
    assert_eq!(summary.steps().map(|steps| (steps.name.clone(), steps.count)), Some(("STEP".to_owned(), 100)));
}

#[test]
fn phases_without_a_range_around_them_give_one_step_whichever_is_longest() {
    for (first_ns, second_ns) in [(300 * US, 700 * US), (700 * US, 300 * US)] {
        let summary = run(|program| {
            for _ in 0..10 {
                program.range("predict", |program| program.work(first_ns));
                program.range("correct", |program| program.work(second_ns));
            }
        });
        let found = summary.steps().unwrap();
        assert_eq!((found.name.as_str(), found.median_ns), ("predict", 1_000_004.0));
    }
}

#[test]
fn a_step_that_the_host_never_waits_for_takes_as_long_as_its_gpu_work() {
    let summary = run(|program| (0..20).for_each(|_| program.range("STEP", |program| program.kernel("k", 1000 * US))));
    assert_eq!(summary.steps().unwrap().median_ns, 1_000_000.0);
    assert_eq!(summary.breakdown.unwrap().idle_ns, 0.0);
}

#[test]
fn the_period_is_the_step_not_its_stage_nor_its_output_interval() {
    let summary = run(|program| {
        program.kernel("initialise", 500 * US);
        for step in 0..60 {
            let sweeps = if step % 2 == 0 { ["x", "z"] } else { ["z", "x"] };
            sweeps.iter().flat_map(|sweep| [sweep; 3]).for_each(|sweep| program.kernel(sweep, 100 * US));
            program.kernel("time_step_size", 10 * US);
            if step % 10 == 9 {
                program.copy_to_host(300 * US, false);
            }
        }
    });
    let found = summary.steps().unwrap();
    assert_eq!((found.source, found.count), (StepSource::Period, 60));
    assert_eq!(
        found.occasional.iter().map(words::run::occasional).collect::<Vec<_>>(),
        ["Every 10 steps, device to host adds 300 µs."]
    );
}

#[test]
fn kernels_that_do_not_repeat_have_no_step() {
    let summary = run(|program| (0..50).for_each(|number| program.kernel(&format!("k{number}"), 100 * US)));
    assert_eq!((summary.steps(), summary.steady()), (None, None));
}

#[test]
fn a_rank_without_the_range_goes_by_the_clock_of_the_others() {
    let summary = run_ranks(3, |program| match program.rank {
        0 => (0..100).for_each(|_| program.mpi("MPI_Recv", 100 * US)),
        _ => program.steps(10, |program, _| program.work(1000 * US)),
    });
    assert_eq!(summary.ranks.iter().map(|rank| rank.steps).collect::<Vec<_>>(), [9; 3]);
    assert!(row(summary.main_tables(), Table::Mpi, "MPI_Recv").count >= 88);
}

#[test]
fn steps_whose_gpu_records_were_lost_are_left_out() {
    let summary = steps(20, |program, step| {
        (0..3).filter(|kernel| 3 * step + kernel < 22).for_each(|_| program.kernel("k", 100 * US))
    });
    let found = summary.steps().unwrap();
    assert_eq!(
        (found.count, found.unfinished, row(summary.main_tables(), Table::Kernels, "k").per_step.unwrap().calls),
        (7, 13, 3.0)
    );
    assert!(words::run::steps(found).ends_with("as when a trace is cut off."));
}

#[test]
fn a_solvers_iterations_are_not_the_step_however_many_there_are() {
    for iterations in [10, 80] {
        let summary = run(|program| {
            for _ in 0..20 {
                program.kernel("assemble", 100 * US);
                (0..iterations)
                    .for_each(|_| ["multiply", "dot"].into_iter().for_each(|name| program.kernel(name, 50 * US)));
            }
        });
        assert_eq!(summary.steps().unwrap().count, 20);
    }
}

#[test]
fn a_counter_that_fortran_pads_is_one_step() {
    for name in [|step| format!("step{step:6}"), |step| format!("t={step:3}")] {
        let summary = run(|program| (1..=120).for_each(|step| program.range(&name(step), |program| program.work(US))));
        assert_eq!(summary.steps().unwrap().count, 120);
    }
}

#[test]
fn the_user_can_name_the_step() {
    let profile = profile(1, |program| {
        program.steps(5, |program, _| (0..3).for_each(|_| program.range("stage", |program| program.work(100 * US))));
    });
    let named = |step: &str| {
        analyse(&profile.clone().into_lazy_parts(), &Options { step: Some(step.to_owned()), ..Options::default() })
    };
    assert_eq!(named("stage").unwrap().steps().unwrap().count, 15);
    let refusal = r#"no range is called "Stage", so it cannot be the step; ranges that repeat include "STEP", "stage""#;
    assert_eq!(named("Stage").unwrap_err().to_string(), refusal);
}

fn count(play: impl FnMut(&mut Program)) -> Option<u32> {
    run(play).steps().map(|steps| steps.count)
}

#[test]
fn a_set_up_loop_of_empty_kernels_is_not_the_main_loop() {
    let found = count(|program| {
        (0..1024).for_each(|_| program.kernel("fill", 2_800));
        (0..100).for_each(|_| ["sweep", "reduce"].into_iter().for_each(|name| program.kernel(name, 6 * US)));
    });
    assert_eq!(found, Some(100));
}

#[test]
fn a_check_in_every_hundredth_step_is_no_step() {
    let found = count(|program| {
        for step in 1..2000 {
            program.kernel("sweep", 40 * US);
            (step % 100 == 0).then(|| program.kernel("error", 90 * US));
        }
    });
    assert_eq!(found, Some(1999));
}

#[test]
fn a_step_is_found_though_its_solver_never_takes_as_long_twice() {
    for seed in 0..20 {
        let mut luck = fastrand::Rng::with_seed(seed);
        let found = count(|program| {
            for _ in 0..40 {
                (0..2).for_each(|_| ["flux", "update"].into_iter().for_each(|name| program.kernel(name, 900 * US)));
                (0..luck.u32(10..30))
                    .for_each(|_| ["spmv", "dot"].into_iter().for_each(|name| program.kernel(name, 99 * US)));
            }
        });
        assert_eq!(found, Some(40), "seed {seed}");
    }
}

#[test]
fn mpi_calls_alone_show_the_step() {
    let found = count(|program| {
        program.mpi("MPI_Init", 300_000 * US);
        for step in 0..25 {
            for _ in 0..3 {
                program.work(500 * US);
                program.mpi("MPI_Isend", US);
                (0..step % 4).for_each(|_| program.mpi("MPI_Test", US));
                program.mpi("MPI_Waitall", 20 * US);
            }
            program.mpi("MPI_Allreduce", 10 * US);
        }
    });
    assert_eq!(found, Some(25));
}

#[test]
fn a_small_loop_is_not_the_step_of_a_run_that_works_elsewhere() {
    let found = count(|program| {
        (0..10).for_each(|_| program.range("read block", |program| program.work(US)));
        program.range("solve", |program| program.work(1000 * US));
    });
    assert_eq!(found, None);
}

fn kernels(program: &mut Program, names: &[&str]) {
    names.iter().for_each(|name| program.kernel(name, 100 * US));
}

#[test]
fn a_layer_is_not_the_step_and_a_step_of_a_few_epochs_is() {
    let passes = count(|program| {
        for _ in 0..6 {
            kernels(program, &["embed"]);
            (0..32).for_each(|_| kernels(program, &["attend", "project"]));
            kernels(program, &["head"]);
        }
    });
    let epochs = |epochs, batches| {
        count(|program| {
            for _ in 0..epochs {
                kernels(program, &["shuffle"]);
                (0..batches).for_each(|_| kernels(program, &["forward", "backward"]));
            }
        })
    };
    assert_eq!([passes, epochs(6, 12), epochs(6, 6), epochs(16, 12)], [Some(6), Some(72), Some(6), Some(16)]);
}

#[test]
fn a_helper_that_is_called_often_is_no_step() {
    let found = count(|program| {
        for call in 0..60 {
            program.range("dispatch", |program| {
                program.work(5 * US);
                (call % 20 == 10).then(|| program.kernel(&format!("k{call}"), 9_000 * US));
            });
        }
    });
    assert_eq!(found, None);
}

#[test]
fn a_small_loop_after_a_long_start_up_is_found() {
    let found = count(|program| {
        (0..60).for_each(|variant| program.kernel(&format!("tune{variant}"), 1_000 * US));
        (0..20).for_each(|_| kernels(program, &["sweep", "reduce"]));
    });
    assert_eq!(found, Some(20));
}

#[test]
fn an_irregular_solver_has_its_iteration_for_a_step_in_every_run() {
    for seed in 0..20 {
        let (mut luck, mut iterations) = (fastrand::Rng::with_seed(seed), 0);
        let found = count(|program| {
            for _ in 0..60 {
                let rounds = luck.u32(1..6).pow(2);
                (0..rounds).for_each(|_| kernels(program, &["reset", "search"]));
                kernels(program, &["augment"]);
                iterations += rounds;
            }
        });
        assert_eq!(found, Some(iterations), "seed {seed}");
    }
}

#[test]
fn a_range_that_only_marks_a_moment_is_no_step() {
    let name = |mark_us| {
        let summary = run(|program| {
            for _ in 0..20 {
                program.range("mark", |program| program.work(mark_us * US));
                program.kernel("k", 1_000 * US);
                program.synchronize();
            }
        });
        summary.steps().unwrap().name.clone()
    };
    assert_eq!([name(10), name(400)], ["step", "mark"]);
}

#[test]
fn a_step_may_be_named_with_wildcards() {
    let profile = profile(1, |program| {
        (0..12).for_each(|step| program.range(&format!("run[bs={}]", 30 + step % 3), |program| program.work(US)));
    });
    let options = Options { step: Some("run[*]".to_owned()), ..Options::default() };
    let summary = analyse(&profile.into_lazy_parts(), &options).unwrap();
    assert_eq!(summary.steps().map(|steps| (&*steps.name, steps.count)), Some(("run[*]", 12)));
}
