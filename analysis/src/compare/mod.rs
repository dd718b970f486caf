mod highlights;
mod result;
pub use result::*;
use crate::{Row, Summary};
#[derive(Clone, Debug, Default)]
pub struct Rules {}
/// Compares a run with earlier runs of the same case, the most recent first. At least one baseline.
pub fn compare(_run: &Summary, _baselines: &[Summary], _rules: &Rules) -> Comparison { unimplemented!() }
/// For each kernel row of `run`, the index of the same kernel in `baseline`, through renames.
pub fn match_kernels(_run: &[Row], _baseline: &[Row]) -> Vec<Option<usize>> { unimplemented!() }
