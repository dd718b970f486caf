//! Plays a small GPU program into a profile.

use warplens_analysis::{Options, Row, Summary, Table, Tables, analyse};
use warplens_profile::{CopyDirection, Detail, Launch, PartBuilder, Profile, ProfileBuilder};
use warplens_verdict::{ComparedRow, Comparison, compare};

pub const US: i64 = 1_000;
const LAUNCH_NS: i64 = 5 * US;

/// One host thread and the streams 0 and 1.
pub struct Program<'a> {
    pub part: &'a mut PartBuilder,
    pub rank: u64,
    pub thread: u64,
    pub stream: u64,
    pub now: i64,
    gpu_free: [i64; 2],
    links: u64,
}

pub fn profile(ranks: u64, mut play: impl FnMut(&mut Program)) -> Profile {
    let mut builder = ProfileBuilder::default();
    for rank in 0..ranks {
        play(&mut Program {
            part: builder.process(rank),
            rank,
            thread: 1,
            stream: 1,
            now: 0,
            gpu_free: [0; 2],
            links: 0,
        });
    }
    builder.finish()
}

pub fn run(play: impl FnMut(&mut Program)) -> Summary {
    run_ranks(1, play)
}

pub fn run_ranks(ranks: u64, play: impl FnMut(&mut Program)) -> Summary {
    analyse(&profile(ranks, play).into_lazy_parts(), &Options::default()).unwrap()
}

/// `count` ranges called `STEP`, each of which waits for its GPU work.
pub fn steps(count: usize, mut step: impl FnMut(&mut Program, usize)) -> Summary {
    run(|program| program.steps(count, &mut step))
}

pub fn diff(run: &Summary, baseline: &Summary) -> Comparison {
    compare(run, &[baseline], None)
}

pub fn highlights(comparison: &Comparison) -> Vec<&str> {
    comparison.highlights().iter().map(|row| row.name.as_str()).collect()
}

#[track_caller]
pub fn row<'a>(tables: &'a Tables, table: Table, name: &str) -> &'a Row {
    tables.rows(table).iter().find(|row| row.name == name).unwrap()
}

#[track_caller]
pub fn diff_row<'a>(comparison: &'a Comparison, name: &str) -> &'a ComparedRow {
    comparison.rows.iter().filter(|row| row.name == name).min_by_key(|row| row.kind).unwrap()
}

pub fn shape(registers: u32) -> Launch {
    Launch { grid: Some([1024, 1, 1]), block: Some([128, 1, 1]), registers: Some(registers), ..Launch::default() }
}

impl Program<'_> {
    pub fn steps(&mut self, count: usize, mut step: impl FnMut(&mut Program, usize)) {
        for number in 0..count {
            self.range("STEP", |program| {
                step(program, number);
                program.synchronize();
            });
        }
    }

    pub fn range(&mut self, name: &str, inside: impl FnOnce(&mut Program)) {
        let start = self.now;
        self.now += 1;
        inside(self);
        self.now += 1;
        self.host_event(name, Detail::RANGE, start, None);
    }

    pub fn work(&mut self, ns: i64) {
        self.now += ns;
    }

    pub fn kernel(&mut self, name: &str, ns: i64) {
        self.launch(name, ns, shape(64));
    }

    pub fn launch(&mut self, name: &str, ns: i64, launch: Launch) {
        self.gpu_event(name, Detail::Kernel(launch), ns, "cudaLaunchKernel", false);
    }

    /// A copy that blocks the host.
    pub fn copy_to_host(&mut self, ns: i64, pageable: bool) {
        let direction = CopyDirection::DeviceToHost;
        let detail = Detail::Copy { direction, bytes: Some(1_000_000), pageable: Some(pageable) };
        self.gpu_event(direction.name(), detail, ns, "cudaMemcpy", true);
    }

    pub fn synchronize(&mut self) {
        let start = self.now;
        self.now = self.now.max(self.gpu_free[0]).max(self.gpu_free[1]);
        self.host_event("cudaDeviceSynchronize", Detail::Api, start, None);
    }

    pub fn mpi(&mut self, name: &str, ns: i64) {
        self.now += ns;
        self.host_event(name, Detail::Mpi { bytes: Some(8) }, self.now - ns, None);
    }

    /// A launch whose kernel the profiler did not record.
    pub fn lost_kernel(&mut self) {
        (self.now, self.links) = (self.now + LAUNCH_NS, self.links + 1);
        self.host_event("cudaLaunchKernel", Detail::Api, self.now - LAUNCH_NS, Some(self.links));
        self.now += 1;
    }

    pub fn call(&mut self, name: &str, ns: i64) {
        self.now += ns;
        self.host_event(name, Detail::Api, self.now - ns, None);
    }

    /// Samples of 1 ms each. `stack` has functions and their modules, the outermost first.
    pub fn samples(&mut self, count: usize, stack: &[(&str, &str)]) {
        let frames = stack
            .iter()
            .fold(None, |caller, &(function, module)| Some(self.part.frame(caller, function, Some(module))));
        for _ in 0..count {
            self.now += 1000 * US;
            self.host_event(
                stack[stack.len() - 1].0,
                Detail::Sample { stack: frames.unwrap() },
                self.now - 1000 * US,
                None,
            );
        }
    }

    pub fn on_card(&mut self, identity: u64) {
        let device = self.part.device(0);
        self.part.process.devices[device.index()].identity = Some(identity);
    }

    fn gpu_event(&mut self, name: &str, detail: Detail, ns: i64, call: &str, blocks: bool) {
        let (called, start) = (self.now, self.gpu_free[self.stream as usize].max(self.now + LAUNCH_NS));
        (self.gpu_free[self.stream as usize], self.links) = (start + ns, self.links + 1);
        let (stream, label) = (self.part.stream(0, self.stream), self.part.label(name, detail));
        self.part.push(stream, label, start, start + ns, Some(self.links));
        self.now = if blocks { start + ns } else { called + LAUNCH_NS };
        self.host_event(call, Detail::Api, called, Some(self.links));
    }

    fn host_event(&mut self, name: &str, detail: Detail, start: i64, link: Option<u64>) {
        let (thread, label) = (self.part.thread(self.thread), self.part.label(name, detail));
        self.part.push(thread, label, start, self.now, link);
    }
}
