//! The figures of one run: its phases, tables, flow, counters and findings. All are pure functions of its events.
//!
//! ```
//! use warplens_analysis::{Options, Table, analyse};
//! use warplens_profile::{Detail, ProfileBuilder};
//!
//! let mut builder = ProfileBuilder::default();
//! let process = builder.process(1);
//! let (thread, step) = (process.thread(1), process.label("TIMESTEP", Detail::RANGE));
//! for index in 0..10 {
//!     process.push(thread, step, index * 1000, index * 1000 + 995, None);
//! }
//!
//! let summary = analyse(&builder.finish().into_lazy_parts(), &Options::default())?;
//! assert_eq!(summary.whole.rows(Table::Ranges)[0].count, 10);
//! assert_eq!(summary.steps().unwrap().steady_count(), 9);
//! # Ok::<(), warplens_analysis::UnknownStep>(())
//! ```

mod about;
mod activity;
mod analyse;
mod budget;
mod events;
pub mod findings;
pub mod flow;
mod icicle;
pub mod identity;
mod index;
mod intervals;
pub mod measure;
mod metric;
pub mod names;
pub mod numbers;
mod rules;
mod scan;
pub mod source;
mod step_events;
mod steps;
pub mod stored;
mod summary;
mod tally;
pub mod thresholds;
pub mod tuning;

pub use analyse::{Options, analyse, tables_within};
pub use budget::{Budget, Exact};
pub use events::{PlacedEvent, place_events};
pub use metric::Metric;
pub use rules::Rules;
pub use step_events::{StepBounds, StepEvent, StepEvents};
pub use steps::UnknownStep;
pub use summary::*;
