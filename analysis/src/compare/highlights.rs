pub fn select(_: &super::Comparison) -> Vec<&super::DiffRow> { unimplemented!() }
