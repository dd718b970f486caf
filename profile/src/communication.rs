//! One process's side of the messages and collectives of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Window;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Communication {
    pub communicators: Vec<Communicator>,
    /// In the order in which they were posted.
    pub transfers: Vec<Transfer>,
    /// The calls of NCCL and RCCL whose size the trace states, by their name.
    pub sized_calls: BTreeMap<String, Vec<SizedCall>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizedCall {
    /// Of its kernel if `is_kernel`, else of its range on the host.
    pub window: Window,
    pub is_kernel: bool,
    /// Earlier releases kept only the sum of all calls, and no time.
    pub count: u64,
    pub bytes: u64,
    pub group: Group,
}

/// The ranks that take part in a collective.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Group {
    Of(u32),
    /// The process has one communicator, whose size is not stated.
    All,
    #[default]
    Unknown,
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
    /// Indexes [`Communication::communicators`].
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
