//! Pure functions of a profile: tables, steps, findings and comparisons.
//!
//! Every figure is computed here once, so the terminal, the Markdown and the page cannot disagree.
//!
//! ```
//! use warplens_analysis::{Options, Table, summarize};
//! use warplens_profile::{Detail, ProfileBuilder};
//!
//! let mut builder = ProfileBuilder::default();
//! let process = builder.process(1);
//! let (thread, step) = (process.thread(1), process.label("TIMESTEP", Detail::RANGE));
//! for index in 0..10 {
//!     process.push(thread, step, index * 1000, index * 1000 + 995, None);
//! }
//!
//! let summary = summarize(&builder.finish(), &Options::default())?;
//! assert_eq!(summary.whole.rows(Table::Ranges)[0].count, 10);
//! assert_eq!(summary.steps.unwrap().steady_count(), 9);
//! # Ok::<(), warplens_analysis::UnknownStep>(())
//! ```

mod about;
mod activity;
mod compare;
mod findings;
mod icicle;
mod index;
mod intervals;
pub mod names;
mod numbers;
pub mod page;
mod sheet;
pub mod site;
mod steps;
mod summarize;
mod summary;
mod tally;
pub mod units;

pub use compare::{
    Basis, Change, Comparison, DiffRow, Kind, RowVerdict, Rules, TreeChange, Verdict, compare, match_kernels,
};
pub use sheet::{Cell, Column, Sheet, Unit};
pub use summarize::{Options, UnknownStep, summarize, tables_within};
pub use summary::*;
