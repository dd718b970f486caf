//! XLA's traces, as JAX and TensorFlow write them. They have no categories: each GPU is a process of its own.

use warplens_profile::Launch;

use super::event::{Args, Category};
use crate::recorder::numbers_in;

/// The number of the GPU that a process stands for.
pub fn gpu(process: &Args) -> Option<u32> {
    numbers_in(process.name.raw().split_once("/device:GPU:")?.1).next()?.try_into().ok()
}

/// Of an event on a GPU's `lane`. Lanes such as `XLA Ops` repeat what the streams have.
pub fn category(event: &Args, lane: &Args) -> Category {
    match lane.name.raw() {
        name if !name.starts_with("Stream") => Category::Derived,
        _ if !event.memcpy_details.raw().is_empty() => Category::Copy,
        _ if !event.memset_details.raw().is_empty() => Category::Fill,
        _ => Category::Kernel,
    }
}

/// From `regs:64 static_shared:0 dynamic_shared:0 grid:512,1,1 block:128,1,1`.
pub fn launch(event: &Args) -> Option<Launch> {
    let numbers = |key| Some(numbers_in(value(event.kernel_details.raw(), key)?).filter_map(|it| it.try_into().ok()));
    let (one, three) = (|key| numbers(key)?.next(), |key| numbers(key)?.collect::<Vec<u32>>().try_into().ok());
    let shared_bytes = one("static_shared").zip(one("dynamic_shared")).map(|(a, b): (u32, u32)| a.saturating_add(b));
    Some(Launch {
        grid: Some(three("grid")?),
        block: three("block"),
        registers: one("regs"),
        shared_bytes,
        local_bytes: None,
    })
}

pub fn bytes(event: &Args) -> Option<u64> {
    value(event.memcpy_details.raw(), "size").or(value(event.memset_details.raw(), "num_bytes"))?.parse().ok()
}

fn value<'a>(details: &'a str, key: &str) -> Option<&'a str> {
    details.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix(':'))
}
