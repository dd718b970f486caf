//! The model of a GPU profile, and the `.wlp` file that stores it.
//!
//! ```
//! use warplens_profile::{Detail, Launch, ProfileBuilder, wlp};
//!
//! let mut builder = ProfileBuilder::default();
//! let process = builder.process(4711);
//!
//! // A call on the host and the kernel that it launched share a link id.
//! let (thread, call) = (process.thread(1), process.label("cudaLaunchKernel", Detail::Api));
//! process.push(thread, call, 1_000, 5_000, Some(7));
//! let (stream, kernel) = (process.stream(0, 1), process.label("saxpy", Detail::Kernel(Launch::default())));
//! process.push(stream, kernel, 6_000, 90_000, Some(7));
//! let profile = builder.finish();
//!
//! let bytes = wlp::write(&profile, &wlp::EncodedSummary::default());
//! assert_eq!(wlp::File::open(&bytes)?.profile()?, profile);
//! # Ok::<(), wlp::Error>(())
//! ```
//!
//! Times are integer nanoseconds. A figure that a trace lacks is `None`, never zero.

mod builder;
mod communication;
mod compiled;
mod counter;
mod diagnostic;
mod dictionary;
mod gpu;
mod hash;
mod label;
mod lazy_part;
pub mod matching;
mod measured;
mod part_builder;
mod process;
mod profile;
mod time;
mod track;
pub mod wlp;

pub use builder::ProfileBuilder;
pub use communication::{Communication, Communicator, Group, SizedCall, Transfer, TransferKind};
pub use compiled::{CompiledKernel, TORN_RECORDS};
pub use counter::Counter;
pub use diagnostic::{Diagnostic, Diagnostics, Loss};
pub use dictionary::{Dictionary, Frame, FrameId, LabelId, StringId};
pub use gpu::{Allotment, Architecture, GpuSpec, Gpus, PeakSource, Peaks};
pub use hash::stable_hash;
pub use label::{CopyDirection, Detail, Label, Launch, OPERATORS, PYTHON, RangeStyle};
pub use lazy_part::LazyPart;
pub use measured::{CounterRun, Gauge, MeasuredKernel, MeasuredShape};
pub use part_builder::PartBuilder;
pub use process::{
    Alignment, Clock, Device, DeviceId, MAX_GPUS_OF_A_NODE, Owner, Process, Rank, RankSource, Stream, StreamId, Thread,
    ThreadId,
};
pub use profile::{Part, Profile, Total};
pub use time::Window;
pub use track::{Link, Span, Spans, Track, TrackKind};
