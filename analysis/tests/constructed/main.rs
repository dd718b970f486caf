//! Analysis of constructed programs, whose right answers are known.

mod comparing;
mod findings;
mod identity;
mod program;
mod steps;
mod tables;
