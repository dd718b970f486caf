//! Every format but Nsight Systems, on the constructed files under `fixtures/`.

#[path = "../common/mod.rs"]
mod common;
mod dump;
mod harness;
mod limits;

mod cases;
mod counters;
mod faults;
mod folders;
mod formats;
mod mutations;
mod resaved;
