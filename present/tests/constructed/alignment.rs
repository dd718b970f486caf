//! Insertions, removals and delays that were planted in a step are found by its alignment.

use itertools::Itertools;
use warplens_analysis::{Options, StepBounds, analyse};
use warplens_profile::{Detail, Launch, LazyPart, ProfileBuilder};
use warplens_verdict::{Alignment, Band, EventPair, same_step};

use crate::program::{US, diff, profile};

const LAUNCH_NS: i64 = 100;

/// A kernel's name and time.
type Work = (String, i64);

/// If the host `runs_ahead`, it launches all steps before the GPU is through the first.
fn program(step: &[Work], runs_ahead: bool) -> Vec<LazyPart> {
    let mut builder = ProfileBuilder::default();
    let part = builder.process(1);
    let (thread, stream, call) = (part.thread(1), part.stream(0, 7), part.label("cudaLaunchKernel", Detail::Api));
    let (mut host_ns, mut gpu_ns, mut link) = (0, 0, 0);
    for number in 0..12 {
        let began = host_ns;
        for (name, ns) in step {
            let kernel = part.label(name, Detail::Kernel(Launch::default()));
            part.push(thread, call, host_ns, host_ns + LAUNCH_NS, Some(link));
            host_ns += LAUNCH_NS;
            let start = host_ns.max(gpu_ns);
            part.push(stream, kernel, start, start + ns, Some(link));
            (gpu_ns, link) = (start + ns, link + 1);
        }
        host_ns = if runs_ahead { host_ns } else { gpu_ns };
        let range = part.label(&format!("step {number}"), Detail::RANGE);
        part.push(thread, range, began, host_ns, None);
    }
    builder.finish().into_lazy_parts()
}

fn align(before: &[Work], after: &[Work], runs_ahead: bool, is_cut_at_ranges: bool) -> Alignment {
    let runs = [before, after].map(|step| program(step, runs_ahead));
    let [old, new] = runs.each_ref().map(|parts| analyse(parts, &Options::default()).unwrap());
    let [old, new] =
        same_step(&new, &old, 0).unwrap().map(|it| StepBounds { range: it.range.filter(|_| is_cut_at_ranges), ..it });
    Alignment::of([&runs[0], &runs[1]], [old, new], &Default::default())
}

fn names(alignment: &Alignment, is: fn(&EventPair) -> bool) -> Vec<String> {
    alignment
        .pairs
        .iter()
        .filter(|pair| pair.band == Band::Gpu && is(pair))
        .map(|pair| pair.event().name.clone())
        .sorted()
        .collect()
}

#[test]
fn what_was_planted_is_found_and_nothing_else() {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        // A few kernels, each many times over, after one that begins the step.
        let kernel =
            |random: &mut fastrand::Rng| (format!("kernel_{}", random.char('a'..='e')), random.i64(20_000..40_000));
        let mut before: Vec<Work> = (0..random.usize(20..60)).map(|_| kernel(&mut random)).collect();
        before.insert(0, ("begin".to_owned(), 50_000));
        let (mut after, removed) = (before.clone(), random.usize(1..before.len()));
        before.insert(removed, ("dropped".to_owned(), 5_000));
        let (slowed, added_ns) = (random.usize(1..after.len()), random.i64(5_000..50_000));
        after[slowed].1 += added_ns;
        let inserted = random.usize(0..4);
        (0..inserted).for_each(|_| after.insert(random.usize(1..after.len()), ("stray".to_owned(), 9_000)));

        let alignment = align(&before, &after, random.bool(), random.bool());
        assert_eq!(names(&alignment, EventPair::is_inserted), vec!["stray"; inserted], "seed {seed}");
        assert_eq!(names(&alignment, EventPair::is_removed), ["dropped"], "seed {seed}");
        let changed = alignment.pairs.iter().filter(|pair| pair.is_matched() && pair.added_ns() != 0.0);
        assert_eq!(changed.map(EventPair::added_ns).collect_vec(), [added_ns as f64], "seed {seed}");
        assert_eq!(alignment.delay.last().unwrap().1, added_ns + 9_000 * inserted as i64 - 5_000, "seed {seed}");
    }
}

#[test]
fn moved_lines_insert_nothing_and_delay_nothing() {
    let step = |shift: u32| [702, 821, 702, 940].map(|line| (format!("m_weno_s_weno_{}_gpu", line + shift), 30_000));
    let alignment = align(&step(0), &step(12), false, true);
    assert_eq!(names(&alignment, EventPair::is_matched).len(), 4);
    assert!(alignment.pairs.iter().all(EventPair::is_matched) && alignment.delay.iter().all(|&(_, ns)| ns == 0));
}

#[test]
fn a_loop_that_each_run_names_after_another_stage_renames_no_range() {
    let stages = [("read", 100), ("solve", 900), ("write", 300)].repeat(20);
    let play = profile(1, |program| stages.iter().for_each(|&(name, us)| program.range(name, |it| it.work(us * US))));
    let parts = play.into_lazy_parts();
    let cut_at = |name: &str| analyse(&parts, &Options { step: Some(name.to_owned()), ..Options::default() }).unwrap();
    let (old, new) = (cut_at("write"), cut_at("read"));

    let alignment = Alignment::of([&parts, &parts], same_step(&new, &old, 0).unwrap(), &diff(&new, &old).renames());
    let pairs = alignment.pairs.iter().map(|pair| (pair.event().name.as_str(), pair.is_matched())).collect_vec();
    assert_eq!(pairs, [("read", true), ("solve", true), ("write", true)]);
}
