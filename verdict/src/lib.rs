//! Holds runs against each other: a verdict on one against its baselines, scaling over sizes, and trends over commits.

mod compare;
pub mod scaling;
mod trend;
mod upgrade;

pub use compare::*;
pub use trend::{Stretch, Trend};
