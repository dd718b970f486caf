//! What compilers put in names, and short forms to show.

mod cpp;
pub(crate) mod fold;
mod fortran;

pub use cpp::short_cpp;
pub use fortran::demangle_fortran;
pub(crate) use fortran::{Origin, parse_region};

/// `s_weno:821` for a compiler-made name, a shortened form for a C++ one.
pub fn short_kernel(name: &str) -> String {
    parse_region(name).and_then(|origin| origin.title).unwrap_or_else(|| short_cpp(name))
}

/// The source routine that a kernel belongs to. For C++ it is the function, without template arguments.
pub fn routine(kernel: &str) -> String {
    parse_region(kernel).map_or_else(|| cpp::function(kernel), |origin| origin.routine)
}

/// Whether a kernel is NCCL's or RCCL's. Those mostly wait for other ranks, so they are not compute.
pub fn is_communication(kernel: &str) -> bool {
    let name = kernel.strip_prefix("void ").unwrap_or(kernel);
    ["nccl", "rccl", "mscclKernel"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a kernel is one that the ROCm runtime uses for a copy or a fill.
pub(crate) fn is_runtime_copy(kernel: &str) -> bool {
    kernel.starts_with("__amd_rocclr_copy") || kernel.starts_with("__amd_rocclr_fill")
}

/// At most `limit` characters, with an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}
