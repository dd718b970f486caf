//! Small charts in plain HTML, so that their text is real text and their parts are real links.

mod histogram;
mod icicle;
mod icicle_layout;
mod roofline;

pub use histogram::{Distribution, histograms};
pub use icicle::{IcicleNode, Measure, icicles};
pub use roofline::{Dot, roofline};
