//! Formats that hold sums and no timestamps. They give tables, but no timeline and no steps.

pub mod acc_time;
pub mod stats_csv;

const NO_TIMELINE: &str = "these are totals without timestamps, so there is no timeline and no time per step";
