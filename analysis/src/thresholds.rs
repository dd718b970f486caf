//! Every number that can change how a run is cut into steps, or what its verdict is, beside those of `warplens.toml`.
//!
//! Each needs a test in `present/tests/constructed` that fails without it.
//! `scripts/try-thresholds.sh` names any that lack one.
//! Figures of real runs come from public pairs of runs of the same code.

// Shares, wherever one is needed.

/// So much of something is all of it, but for exceptions.
pub const MOST: f64 = 0.8;
/// So little of something makes no difference.
pub const SLIGHT: f64 = 0.02;
/// Counts within this factor of each other are the same amount of work.
pub const SAME_COUNT: f64 = 1.25;

// Finding the steps.

/// Two of anything come in a row by chance.
pub const MIN_ROUNDS: usize = 3;
/// A loop with less of the run's work is part of the set-up, unless it ends the run.
pub const MAIN_LOOP_SHARE: f64 = 0.25;
/// Beside the main loop, a loop, kernel or range with this share of the work is judged on its own.
pub const PHASE_SHARE: f64 = 0.1;
/// An empty kernel takes about this long, so a set-up loop of thousands of them is still no work.
pub const LAUNCH_OVERHEAD_NS: f64 = 3_000.0;
/// Time integrators have up to four stages, and nobody writes output so often.
pub const MAX_STAGES: usize = 4;
/// Cases and epochs are few, and each has many steps.
pub const MAX_EPOCHS: usize = 10;
pub const MIN_EPOCH_STEPS: usize = 8;
/// A solver's iterations deviate from their mean by less than this share. The distances between chance events do not.
pub const MAX_SOLVER_SPREAD: f64 = 0.55;
/// A gap this many times the usual one is a break in the pace, such as the end of a step.
pub const PAUSE_FACTOR: f64 = 2.0;
/// A range that fills less of its period only marks something inside a step.
pub const MIN_FILL: f64 = 0.15;
/// Slow steps beyond this share of a loop are no warm-up.
pub const WARM_UP_SHARE: f64 = 0.1;
/// A call that takes this long while the GPU does nothing makes a context, loads code or allocates.
pub const SET_UP_CALL_NS: u64 = 200_000;

// Noise. Growths are fractions: 0.05 is 5% more.

/// A band is this many standard deviations. Many rows are tested, against a deviation that few runs have measured.
pub const DEVIATIONS: f64 = 4.0;
/// Until it is measured: in nine real pairs of ten, the main kernel and the GPU's work moved by under 3.3%.
pub const ASSUMED_DEVICE_NOISE: f64 = 0.05;
/// Likewise for the host: nine steps of ten moved by under 8.4%, and shared machines are worse.
pub const ASSUMED_HOST_NOISE: f64 = 0.31;
/// Where the GPU fills most of a step, less is assumed: the host's own part can grow by this much.
pub const HOST_PART_NOISE: f64 = 1.4;
/// A few baselines often agree by chance, so the assumed noise weighs as much as this many differences between them.
pub const ASSUMED_WEIGHT: f64 = 1.5;
/// A difference between neighbours of this many times the usual one is a change of speed, and no noise.
pub const SHIFT_FACTOR: f64 = 10.0;
/// Kernels under 10 µs move by about a tenth, since a launch varies by this much however short it is.
pub const LAUNCH_JITTER_NS: f64 = 1_000.0;
/// The host can stall for this long in any run.
pub const STALL_NS: f64 = 5e6;
/// The main kernels of real cards of one model differed by up to 4%. More than twice that is the code.
pub const MAX_CARD_SHIFT: f64 = 0.09;
/// A slower card need not slow all kernels alike.
pub const CARD_NOISE: f64 = 0.07;
/// A kernel loses up to this share of the time in which a communication kernel holds part of the GPU.
pub const SHARING_COST: f64 = 1.0 / 3.0;

// What never passes.

/// No real pair of the same code had a loop that was this much, and a stall, slower after its first tenth.
pub const MAX_UNEXPLAINED: f64 = 0.1;
/// With more of its records lost, a trace does not show the run.
pub const MAX_LOST: f64 = 0.01;
/// Cold caches and file systems move the time outside the loops. It must grow by this much to count.
pub const MIN_OUTSIDE_NS: f64 = 100e6;
/// Commits that each pass a gate fail once they add up to this many times it.
pub const DRIFT_GATES: f64 = 2.0;
