//! Summary of constructed programs, whose right answers are known.

mod accounting;
mod cards;
mod comparing;
mod findings;
mod host;
mod identity;
mod limits;
mod loops;
mod phases;
mod program;
mod regrouping;
mod steps;
mod tables;
