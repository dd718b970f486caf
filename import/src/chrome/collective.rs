//! The size of a collective, as PyTorch notes it on the kernel or on the operator that launched it.

use warplens_profile::{Group, SizedCall};

use super::event::Args;
use crate::recorder::numbers_in;

/// Its name, and its call without a time.
pub fn sized_call(args: &Args) -> Option<(String, SizedCall)> {
    let name = args.collective.raw();
    // A receive has no input.
    let elements = args.elements_in.uint().filter(|&count| count > 0).or(args.elements_out.uint())?;
    let bytes = elements.saturating_mul(element_bytes(args.dtype.raw())?);
    let group = args.group_size.get().map_or(Group::Unknown, Group::Of);
    let call = SizedCall { is_kernel: true, count: 1, bytes, group, ..SizedCall::default() };
    (!name.is_empty()).then(|| (name.to_owned(), call))
}

/// Of a type such as `Float`, `BFloat16` or `ComplexDouble`.
fn element_bytes(name: &str) -> Option<u64> {
    let name = name.to_ascii_lowercase();
    let by_word = || match name.trim_start_matches("complex") {
        "byte" | "char" | "bool" => Some(1),
        "short" | "half" => Some(2),
        "int" | "float" => Some(4),
        "long" | "double" => Some(8),
        _ => None,
    };
    let by_bits = numbers_in(&name).next().map(|bits| bits.div_ceil(8));
    by_bits.or_else(|| Some(by_word()? * if name.starts_with("complex") { 2 } else { 1 }))
}
