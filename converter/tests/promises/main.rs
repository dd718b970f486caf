//! What the manual and earlier releases promised.

#[path = "../common/mod.rs"]
mod common;
mod manual;
mod stored_files;

/// Uses each public item of that release, so these tests do not build if one was removed or changed.
#[allow(unused, clippy::all)]
mod api_of_0_1_0 {
    include!("../../../fixtures/compat/api-0.1.0.rs");
}
