use crate::DeviceId;

/// A quantity over time. Each value holds until the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counter {
    pub name: String,
    /// `%`, `B`, `Hz`, or empty.
    pub unit: String,
    pub device: Option<DeviceId>,
    /// Ascending, one for each value.
    pub times: Vec<i64>,
    pub values: Vec<f64>,
}

impl Counter {
    /// The name that all formats give to the bytes allocated on a GPU.
    pub const DEVICE_MEMORY: &str = "Device memory";
    /// 1 while [`crate::Part::busiest_thread`] runs, and else 0.
    pub const ON_CPU: &str = "Main thread on a CPU";
    /// 1 while it could run, but another thread has its CPU. Few profilers can tell.
    pub const WAITS_FOR_CPU: &str = "Main thread waiting for a CPU";
}
