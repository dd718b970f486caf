use serde::{Deserialize, Serialize};

use crate::{FrameId, StringId, TrackKind};

/// Everything about an event but its times and its link.
///
/// Programs repeat themselves, so events share labels and each stores only a [`crate::LabelId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label {
    pub name: StringId,
    pub detail: Detail,
}

/// The kind of an event, with what is particular to that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Detail {
    /// An annotation by the program. `domain` is `None` for the default domain.
    Range {
        domain: Option<StringId>,
        style: RangeStyle,
        payload: Option<StringId>,
    },
    /// An annotation without duration.
    Mark {
        domain: Option<StringId>,
    },
    /// A call into a GPU runtime, driver or library.
    Api,
    /// `bytes` is sent plus received.
    Mpi {
        bytes: Option<u64>,
    },
    Os,
    /// An OpenACC region. `file` is a base name.
    Offload {
        file: Option<StringId>,
        line: Option<u32>,
        function: Option<StringId>,
        variable: Option<StringId>,
        bytes: Option<u64>,
    },
    /// A CPU sample, named after the running function. It lasts one sampling interval.
    Sample {
        stack: FrameId,
    },
    Kernel(Launch),
    /// `pageable` says whether either side is host memory that is not pinned.
    Copy {
        direction: CopyDirection,
        bytes: Option<u64>,
        pageable: Option<bool>,
    },
    Fill {
        bytes: Option<u64>,
    },
    /// A whole graph, traced without its nodes.
    Graph,
}

/// The domain of PyTorch's operators. Their payload is the shapes of their inputs.
pub const OPERATORS: &str = "PyTorch";
/// The domain of Python's frames.
pub const PYTHON: &str = "Python";

impl Detail {
    /// A push/pop range in the default domain.
    pub const RANGE: Detail = Detail::Range { domain: None, style: RangeStyle::PushPop, payload: None };

    #[inline]
    pub fn track_kind(self) -> TrackKind {
        match self {
            Detail::Range { .. } | Detail::Mark { .. } => TrackKind::Ranges,
            Detail::Api => TrackKind::Api,
            Detail::Mpi { .. } => TrackKind::Mpi,
            Detail::Os => TrackKind::Os,
            Detail::Offload { .. } => TrackKind::Offload,
            Detail::Sample { .. } => TrackKind::Samples,
            Detail::Kernel(_) | Detail::Copy { .. } | Detail::Fill { .. } | Detail::Graph => TrackKind::Gpu,
        }
    }

    #[inline]
    pub fn bytes(self) -> Option<u64> {
        match self {
            Detail::Mpi { bytes }
            | Detail::Offload { bytes, .. }
            | Detail::Copy { bytes, .. }
            | Detail::Fill { bytes } => bytes,
            _ => None,
        }
    }
}

impl Label {
    /// Visits every string that the label names directly.
    pub(crate) fn for_each_string(&mut self, mut visit: impl FnMut(&mut StringId)) {
        visit(&mut self.name);
        let others: &mut [&mut Option<StringId>] = match &mut self.detail {
            Detail::Range { domain, payload, .. } => &mut [domain, payload],
            Detail::Mark { domain } => &mut [domain],
            Detail::Offload { file, function, variable, .. } => &mut [file, function, variable],
            _ => &mut [],
        };
        others.iter_mut().filter_map(|id| id.as_mut()).for_each(visit);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RangeStyle {
    /// Nested, on one thread.
    PushPop,
    /// Free to overlap, and to end on another thread.
    StartEnd,
}

/// How a kernel was launched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Launch {
    /// In blocks (workgroups), for both vendors.
    pub grid: Option<[u32; 3]>,
    /// In threads (work-items).
    pub block: Option<[u32; 3]>,
    /// For each thread. On AMD, vector and accumulation registers together.
    pub registers: Option<u32>,
    /// Shared memory (LDS) for each block.
    pub shared_bytes: Option<u32>,
    /// Local (scratch) memory for each thread, where spilled registers go.
    pub local_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CopyDirection {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    HostToHost,
    PeerToPeer,
    Unknown,
}

impl CopyDirection {
    /// The name that copies in this direction carry, whichever format they came in.
    pub fn name(self) -> &'static str {
        match self {
            Self::HostToDevice => "host to device",
            Self::DeviceToHost => "device to host",
            Self::DeviceToDevice => "device to device",
            Self::HostToHost => "host to host",
            Self::PeerToPeer => "peer to peer",
            Self::Unknown => "copy",
        }
    }
}
