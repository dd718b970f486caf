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
}
