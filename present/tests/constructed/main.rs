//! Summary of constructed programs, whose right answers are known.

mod accounting;
mod alignment;
mod busy;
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
mod rounds;
mod steps;
mod tables;
