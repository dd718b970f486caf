//! Who recorded the events. These fields are the allow-list: no other metadata can be stored.

use serde::{Deserialize, Serialize};

use crate::dictionary::id;
use crate::stable_hash;

id!(
    /// Indexes [`Process::threads`].
    ThreadId
);
id!(
    /// Indexes [`Process::devices`].
    DeviceId
);
id!(
    /// Indexes [`Process::streams`].
    StreamId
);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u64,
    /// The base name of the executable.
    pub program: Option<String>,
    /// `None` for a helper such as `mpiexec`, and until ranks have been assigned.
    pub rank: Option<Rank>,
    /// How many ranks its job had, if the trace says so outside MPI's communicators.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub world_size: Option<u32>,
    /// The profiler and its version.
    pub tool: Option<String>,
    pub driver: Option<String>,
    /// A hash that is equal for processes on one machine.
    pub node: Option<u32>,
    /// Names the secret that was mixed into `node`. Without one, a guessed host name could be checked against it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_key: Option<u32>,
    pub clock: Clock,
    /// Added to this process's times, it gives the run's common clock.
    pub offset_ns: i64,
    pub alignment: Alignment,
    pub threads: Vec<Thread>,
    pub devices: Vec<Device>,
    pub streams: Vec<Stream>,
}

/// [`Process::identity_by_node`] takes no higher number, unless it is the device's own.
pub const MAX_GPUS_OF_A_NODE: u32 = 256;

impl Process {
    /// The identity of a GPU that is known only by its number on this machine.
    pub fn identity_by_node(&self, gpu: u32) -> Option<u64> {
        self.node.map(|node| stable_hash(&format!("{node} {gpu}")))
    }

    /// Replaces `node`, and all that was derived from it, unless that has been done. `conceal` uses the secret `key`.
    pub fn conceal_node(&mut self, key: u32, conceal: impl FnOnce(u32) -> u32) {
        let Some(node) = self.node.filter(|_| self.node_key.is_none()) else { return };
        let number = |device: &Device| {
            let mut numbers = [device.number].into_iter().chain(0..MAX_GPUS_OF_A_NODE);
            numbers.find(|&number| device.identity == self.identity_by_node(number))
        };
        let numbers: Vec<Option<u32>> = self.devices.iter().map(number).collect();
        (self.node, self.node_key) = (Some(conceal(node)), Some(key));
        for (at, number) in numbers.into_iter().enumerate().filter_map(|(at, number)| Some((at, number?))) {
            self.devices[at].identity = self.identity_by_node(number);
        }
    }

    /// `rank 2`, or the program and process id of a helper.
    pub fn title(&self) -> String {
        match (self.rank, &self.program) {
            (Some(rank), _) => format!("rank {}", rank.number),
            (None, Some(program)) => format!("{program} {}", self.pid),
            (None, None) => format!("process {}", self.pid),
        }
    }

    /// The name of a thread, or of a stream with its GPU.
    pub fn owner_title(&self, owner: Owner) -> String {
        match owner {
            Owner::Thread(id) => match &self.threads[id.index()] {
                Thread { name: Some(name), tid } => format!("{name} ({tid})"),
                Thread { name: None, tid } => format!("thread {tid}"),
            },
            Owner::Stream(id) => {
                let stream = &self.streams[id.index()];
                let gpu = self.devices[stream.device.index()].number;
                match &stream.name {
                    Some(name) => format!("GPU {gpu} {name}"),
                    None => format!("GPU {gpu} stream {}", stream.number),
                }
            }
        }
    }

    pub(crate) fn has(&self, owner: Owner) -> bool {
        match owner {
            Owner::Thread(id) => id.index() < self.threads.len(),
            Owner::Stream(id) => id.index() < self.streams.len(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    pub number: u32,
    pub source: RankSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RankSource {
    Trace,
    /// The environment that `mpiexec` or `srun` gave the converter.
    Launcher,
    /// The name of the file or of its folder.
    Path,
    Order,
}

/// What time zero means in a process's events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Clock {
    /// Zero is this many nanoseconds after the Unix epoch.
    Wall { epoch_ns: i64 },
    /// Zero is when the machine started, so only processes on one machine share it.
    Boot,
    #[default]
    Unknown,
}

/// Where a process's `offset_ns` came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Alignment {
    /// It has the same clock as the first process.
    #[default]
    SameClock,
    WallClock,
    /// Matching collectives end together.
    Collectives,
    /// Nothing relates the clocks, so the first events were put side by side.
    Unaligned,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub tid: u64,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// The number that the process knows the GPU by.
    pub number: u32,
    pub model: Option<String>,
    /// A hash of hardware ids, equal for processes that share the GPU.
    pub identity: Option<u64>,
}

/// A CUDA or HIP stream, or an HSA queue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    pub device: DeviceId,
    pub number: u64,
    pub name: Option<String>,
}

/// Where an event ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Owner {
    Thread(ThreadId),
    Stream(StreamId),
}
