//! Pure functions of a profile: tables, steps, findings and comparisons.
//!
//! Every figure is computed here once, so the terminal, the Markdown and the page cannot disagree.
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
//! let summary = analyse(&builder.finish(), &Options::default())?.summary;
//! assert_eq!(summary.whole.rows(Table::Ranges)[0].count, 10);
//! assert_eq!(summary.steps.unwrap().steady_count(), 9);
//! # Ok::<(), warplens_analysis::UnknownStep>(())
//! ```

mod about;
mod activity;
mod analysis;
mod compare;
mod compat;
mod events;
mod findings;
pub mod flow;
mod harvest;
mod icicle;
mod index;
mod intervals;
mod measure;
mod metric;
pub mod names;
mod numbers;
mod published;
pub mod scaling;
mod sheet;
pub mod source;
mod steps;
mod summarize;
mod summary;
mod tally;
pub mod tuning;
pub mod units;
mod unpack;
mod words;

pub use analysis::{Analysis, Facts, SUMMARY_VERSION, UnreadableSummary};
pub use compare::{
    Acceptance, Cause, Caveat, Change, Gate, JudgedMetric, JudgedRow, Judgement, Obstacle, Per, Role, RowKind,
    RowVerdict, Rules, Skipped, TreeChange, Verdict, judge, judge_on_branch, match_kernels,
};
pub use compat::{Basis, Comparison, DiffRow, Kind, StoredSummary, compare, summarize};
pub use events::{PlacedEvent, place_events};
pub use findings::Observation;
pub use metric::Metric;
pub use published::{page, site};
pub use sheet::{Cell, Column, Extra, Sheet, Unit};
pub use summarize::{Options, UnknownStep, analyse, analyse_encoded, analyse_with_annexes, tables_within};
pub use summary::*;
