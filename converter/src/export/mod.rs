//! A run's events in the formats of other tools.

pub mod chrome;
mod describe;
pub mod table;
