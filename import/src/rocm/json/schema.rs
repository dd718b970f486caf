//! The fields of rocprofv3's JSON that are read.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::json::Text;
use crate::recorder::Timing;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    pub pid: u64,
    pub command: Vec<Text>,
    pub node: Node,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub machine_id: Text,
    pub hostname: Text,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Handle {
    pub handle: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub id: Handle,
    pub r#type: u64,
    pub logical_node_type_id: Option<u64>,
    pub node_id: Option<u64>,
    pub cu_count: Option<u64>,
    pub product_name: Text,
    pub name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Kind {
    pub kind: Text,
    pub operations: Vec<Text>,
}

#[derive(Deserialize)]
pub struct Message {
    pub key: u64,
    pub value: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Symbol {
    pub kernel_id: u64,
    pub formatted_kernel_name: Text,
    pub kernel_name: Text,
    pub arch_vgpr_count: Option<u64>,
    pub accum_vgpr_count: Option<u64>,
}

impl Symbol {
    pub fn name(&self) -> &str {
        if self.formatted_kernel_name.0.is_empty() { &self.kernel_name.0 } else { &self.formatted_kernel_name.0 }
    }
}

/// A call, a copy or, with a [`Dispatch`], a kernel.
#[derive(Default, Deserialize)]
#[serde(default, bound = "D: Default + Deserialize<'de>")]
pub struct Record<D = IgnoredAny> {
    pub kind: usize,
    pub operation: usize,
    pub thread_id: u64,
    pub correlation_id: Correlation,
    pub start_timestamp: Option<u64>,
    pub end_timestamp: Option<u64>,
    pub stream_id: Option<Handle>,
    pub dispatch_info: D,
    pub src_agent_id: Option<Handle>,
    pub dst_agent_id: Option<Handle>,
    pub bytes: Option<u64>,
}

impl<D> Record<D> {
    pub fn timing(&self) -> Timing {
        Timing::unsigned(self.start_timestamp, self.end_timestamp, Some(self.correlation_id.internal))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Correlation {
    pub internal: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Dispatch {
    pub agent_id: Option<Handle>,
    pub queue_id: Option<Handle>,
    pub kernel_id: Option<u64>,
    pub grid_size: Sizes,
    pub workgroup_size: Sizes,
    pub group_segment_size: Option<u32>,
    pub private_segment_size: Option<u32>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Sizes {
    pub x: Option<u32>,
    pub y: Option<u32>,
    pub z: Option<u32>,
}
