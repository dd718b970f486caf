//! What a trace knows of a process beyond its [`crate::Part`]. A `.wlp` file keeps it in a section of that part.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{GpuSpec, Window, stable_hash};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Annex {
    /// By [`crate::Device::number`].
    pub gpus: BTreeMap<u32, GpuSpec>,
    /// By a hash of the kernel's name, and its shared bytes per block.
    allotments: BTreeMap<(u64, Option<u32>), Allotment>,
    pub communicators: Vec<Communicator>,
    /// In the order in which they were posted.
    pub transfers: Vec<Transfer>,
    /// The calls and bytes of each NCCL function whose ranges state a size.
    pub collective_bytes: BTreeMap<String, (u64, u64)>,
}

/// What bears on a kernel's occupancy besides its [`crate::Launch`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allotment {
    /// On NVIDIA, how much of an SM's on-chip memory was set aside as shared memory.
    pub carve_out_bytes: Option<u32>,
    /// On AMD, if the exact number is known.
    pub scalar_registers: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Communicator {
    /// Equal in all its members.
    pub id: u64,
    /// This process's rank in it, and its size.
    pub own_rank: u32,
    pub size: Option<u32>,
}

impl Communicator {
    /// The id of `MPI_COMM_WORLD`.
    pub const WORLD: u64 = 0;
}

/// One process's side of a message or a collective. Times are on its own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub struct Transfer {
    pub kind: TransferKind,
    /// Indexes [`Annex::communicators`].
    pub communicator: u32,
    /// The other side, or a collective's root, by its rank in the communicator. `None` is any, or no root.
    pub peer: Option<u32>,
    /// `None` is any.
    pub tag: Option<u32>,
    /// For a receive, it can be the size of the buffer.
    pub bytes: u64,
    /// When the call that began it was entered.
    pub posted_ns: i64,
    /// The call that it ended in: the same one, or a wait. `None` if the trace does not show it.
    pub completed: Option<Window>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TransferKind {
    Send,
    Receive,
    Collective,
}

/// Without field names, and with short numbers, since there can be millions.
type Packed = (TransferKind, u32, Option<u32>, Option<u32>, u64, i64, Option<(i64, i64)>);

impl From<Transfer> for Packed {
    fn from(Transfer { kind, communicator, peer, tag, bytes, posted_ns, completed }: Transfer) -> Packed {
        let completed = completed.map(|call| (call.start.wrapping_sub(posted_ns), call.end.wrapping_sub(call.start)));
        (kind, communicator, peer, tag, bytes, posted_ns, completed)
    }
}

impl From<Packed> for Transfer {
    fn from((kind, communicator, peer, tag, bytes, posted_ns, completed): Packed) -> Transfer {
        let completed = completed.map(|(after, ns)| Window::new(0, ns).shifted(posted_ns.wrapping_add(after)));
        Transfer { kind, communicator, peer, tag, bytes, posted_ns, completed }
    }
}

impl Annex {
    pub fn allot(&mut self, kernel: &str, shared_bytes: Option<u32>, allotment: Allotment) {
        self.allotments.insert((stable_hash(kernel), shared_bytes), allotment);
    }

    pub fn allotment(&self, kernel: &str, shared_bytes: Option<u32>) -> Option<Allotment> {
        self.allotments.get(&(stable_hash(kernel), shared_bytes)).copied()
    }

    /// Takes over what `other` knows of GPUs and kernels. Transfers cannot be joined, since their order matches them.
    pub fn absorb_gpus(&mut self, other: &Annex) {
        self.gpus.extend(&other.gpus);
        self.allotments.extend(&other.allotments);
    }
}
