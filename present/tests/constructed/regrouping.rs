//! The same work under other names.

use warplens_analysis::Summary;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Gate, Verdict, compare};

use crate::comparing::kernels;
use crate::program::{US, diff, highlights, run_ranks, shape, steps};

#[derive(Clone)]
struct Kernel {
    name: String,
    us: i64,
    registers: u32,
}

fn play(kernels: &[Kernel], has_ranges: bool) -> Summary {
    run_ranks(1, |program| {
        let step = |program: &mut crate::program::Program| {
            program.work(30_000 * US);
            kernels.iter().for_each(|kernel| program.launch(&kernel.name, kernel.us * US, shape(kernel.registers)));
            program.synchronize();
        };
        (0..12).for_each(|_| if has_ranges { program.range("STEP", step) } else { step(program) });
    })
}

/// Renames, fuses, splits or moves work between kernels, and keeps their total time.
fn regroup(kernels: &mut Vec<Kernel>, luck: &mut fastrand::Rng) {
    let at = luck.usize(..kernels.len() - 1);
    let name = match luck.u8(..3) {
        0 => format!("m_a_s_r{}_{}_gpu", luck.u8(..4), luck.u32(1000..)),
        1 => format!("jit_kernel_{:016x}", luck.u64(..)),
        _ => format!("void fused{}<float>(float *)", luck.u32(..)),
    };
    let part_us = kernels[at].us * luck.i64(20..80) / 100;
    match luck.u8(..4) {
        0 => kernels[at].name = name,
        1 if kernels.len() > 3 => kernels[at].us += kernels.remove(at + 1).us,
        2 => {
            kernels[at].us -= part_us;
            kernels.insert(at + 1, Kernel { name, us: part_us, registers: luck.u32(16..200) });
        }
        _ => (kernels[at].us, kernels[at + 1].us) = (kernels[at].us - part_us, kernels[at + 1].us + part_us),
    }
}

#[test]
fn renaming_fusing_or_splitting_at_equal_time_changes_no_verdict() {
    for seed in 0..300 {
        let mut luck = fastrand::Rng::with_seed(seed);
        let kernel = |at: u32| Kernel {
            name: format!("m_a_s_r{}_{}_gpu", at % 4, 10 * at),
            us: luck.i64(200..2000),
            registers: 32 + at,
        };
        let before: Vec<Kernel> = (0..8).map(kernel).collect();
        for (percent, verdict) in [(100, Verdict::Unchanged), (120, Verdict::Regressed), (80, Verdict::Improved)] {
            let mut now: Vec<Kernel> =
                before.iter().map(|old| Kernel { us: old.us * percent / 100, ..old.clone() }).collect();
            (0..luck.u8(1..6)).for_each(|_| regroup(&mut now, &mut luck));
            let result = diff(&play(&now, seed % 2 == 0), &play(&before, seed % 3 == 0));
            assert_eq!(result.verdict, verdict, "seed {seed}: {}", headline(&result));
        }
    }
}

#[test]
fn work_that_moved_is_named_and_is_no_change() {
    let result = diff(&kernels(&[("gains", 900), ("loses", 1100)]), &kernels(&[("gains", 1000), ("loses", 1000)]));
    assert_eq!(result.verdict, Verdict::Unchanged);
    assert!(headline(&result).ends_with("Slower: loses (+10.0%). Faster: gains (-10.0%)."), "{}", headline(&result));
}

#[test]
fn a_fusion_that_costs_time_fails_though_the_total_hides_it() {
    let before = kernels(&[("large", 9000), ("flux", 600), ("source", 400)]);
    let result = diff(&kernels(&[("large", 9000), ("flux", 1200)]), &before);
    assert_eq!((result.gate(0.15), highlights(&result)), (Gate::Fails, vec!["flux", "source"]));
    assert!((result.worst_growth.unwrap() - 0.2).abs() < 1e-6);
}

#[test]
fn kernels_that_only_older_baselines_have_raise_no_alarm() {
    let (apart, fused) = (kernels(&[("flux", 600), ("source", 400)]), kernels(&[("flux", 1000)]));
    let result = compare(&fused, &[&fused, &apart, &apart, &apart], None);
    assert_eq!(
        (result.verdict, result.gpu().unwrap().ratio(), highlights(&result)),
        (Verdict::Unchanged, Some(0.0), vec![])
    );
}

#[test]
fn kernels_that_slow_each_other_by_overlapping_are_a_gain() {
    let with = |streams: [u64; 2], us| {
        steps(8, |program, _| {
            program.work(20_000 * US);
            for (stream, name) in streams.into_iter().zip(["a", "b"]) {
                program.stream = stream;
                program.kernel(name, us * US);
            }
        })
    };
    let (serial, overlapped) = (with([1, 1], 1000), with([0, 1], 1400));
    assert_eq!(
        [diff(&overlapped, &serial).verdict, diff(&serial, &overlapped).verdict],
        [Verdict::Improved, Verdict::Regressed]
    );
    assert_eq!(diff(&with([0, 1], 2000), &serial).verdict, Verdict::Unchanged);
}

#[test]
fn a_kernel_beside_a_slower_network_is_excused_only_so_far() {
    let with = |nccl_us, us| {
        steps(8, |program, _| {
            program.work(20_000 * US);
            program.stream = 0;
            program.kernel("ncclDevKernel_AllReduce", nccl_us * US);
            program.stream = 1;
            program.kernel("k", us * US);
        })
    };
    let verdicts =
        [(900, 1120), (300, 1120), (900, 1400)].map(|(nccl_us, us)| diff(&with(nccl_us, us), &with(300, 1000)).verdict);
    assert_eq!(verdicts, [Verdict::Unchanged, Verdict::Regressed, Verdict::Regressed]);
}
