//! Changes on the host, and runs without a GPU.

use warplens_analysis::{Rules, Summary, Table};
use warplens_present::words;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Gate, RowKind, Verdict, compare};

use crate::program::{US, diff, diff_row, highlights, row, run_ranks, steps};

#[test]
fn host_time_is_blamed_on_the_innermost_range_that_does_not_just_wait() {
    let with = |logging_us| {
        steps(8, |program, _| {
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
        steps(8, |program, _| {
            program.work(host_us * US);
            (0..waits_us / 50).for_each(|_| program.call("cuStreamSynchronize", 50 * US));
            program.kernel("k", 1000 * US);
        })
    };
    assert_eq!(diff(&with(1400, 0), &with(1000, 0)).verdict, Verdict::Unchanged);
    assert_eq!(diff(&with(1000, 400), &with(1000, 0)).verdict, Verdict::Regressed);
    let quiet = [990, 1000, 1010, 995, 1005].map(|us| with(us, 0));
    assert_eq!(compare(&with(1400, 0), &Vec::from_iter(&quiet), &Rules::default()).verdict, Verdict::Regressed);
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
fn a_cause_is_on_the_basis_of_its_row() {
    let with = |usual_us, odd_us| {
        steps(30, |program, step| {
            program.work(1000 * US);
            program.range("exchange", |program| {
                program.mpi("MPI_Waitall", if step == 11 { odd_us } else { usual_us } * US)
            });
        })
    };
    let result = diff(&with(30, 30), &with(160, 12_000));
    assert_eq!(
        words::comparison::sentences(&result, &diff_row(&result, "exchange").causes),
        ["Its time in MPI fell from 160 µs to 30.0 µs per step."]
    );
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
    assert!(headline(&result).starts_with("tendencies_z is 60.0% slower, mostly in pow"), "{}", headline(&result));
    assert_eq!(diff(&sampled(250, 1), &sampled(100, 1)).verdict, Verdict::Unchanged);
}
