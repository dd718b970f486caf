//! What the manual and earlier releases promised.

#[path = "../common/mod.rs"]
mod common;
mod manual;
mod stored_files;
