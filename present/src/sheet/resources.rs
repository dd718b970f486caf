//! The columns of a build log's kernels.

use warplens_analysis::tuning::Resources;
use warplens_profile::CompiledKernel;

use super::Unit::{Bytes, Count, Share, Text};
use super::{Cell, Field, field, real, text, whole};

pub(super) fn resource_fields<'a>() -> Vec<Field<'a, Resources>> {
    let figure = |name, title, unit, of: fn(&CompiledKernel) -> Option<u32>| {
        field(name, title, unit, true, move |row: &Resources| whole(of(&row.compiled)))
    };
    vec![
        field("name", "Name", Text, true, |row: &Resources| Cell::Text(row.compiled.name.clone())),
        field("mangled_name", "Symbol", Text, false, |row: &Resources| Cell::Text(row.compiled.mangled_name.clone())),
        figure("registers", "Registers", Count, |it| it.registers),
        field("architecture", "For", Text, true, |row: &Resources| text(&row.compiled.target)),
        figure("spill_store_bytes", "Spill stores", Bytes, |it| it.spill_store_bytes),
        figure("spill_load_bytes", "Spill loads", Bytes, |it| it.spill_load_bytes),
        figure("spilled_registers", "Spilled registers", Count, |it| it.spilled_registers),
        figure("stack_bytes", "Stack", Bytes, |it| it.stack_bytes),
        figure("shared_bytes", "Shared", Bytes, |it| it.shared_bytes),
        field("occupancy", "Occupancy", Share, true, |row: &Resources| real(row.occupancy)),
        figure("waves_per_simd", "Waves", Count, |it| it.waves),
    ]
}
