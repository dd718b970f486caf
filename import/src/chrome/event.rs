//! One event of a Chrome trace, and what its category means.

use serde::Deserialize;
use warplens_profile::{Launch, stable_hash};

use crate::json::{Loose, Text};
use crate::recorder::numbers_in;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub ph: Text,
    pub cat: Text,
    pub name: Text,
    pub pid: Loose,
    pub tid: Loose,
    pub ts: Loose,
    pub dur: Loose,
    pub id: Loose,
    /// Only `warplens export` writes this.
    pub link: Loose,
    pub args: Option<Box<Args>>,
}

/// The arguments that Kineto, XLA and `warplens export` write.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Args {
    #[serde(alias = "correlation_id")]
    pub correlation: Loose,
    pub device: Loose,
    pub stream: Loose,
    pub grid: Loose,
    pub block: Loose,
    #[serde(rename = "registers per thread")]
    pub registers: Loose,
    #[serde(rename = "shared memory")]
    pub shared_bytes: Loose,
    #[serde(rename = "local memory per thread")]
    pub local_bytes: Loose,
    pub bytes: Loose,
    pub size: Loose,
    pub pageable: Loose,
    pub domain: Loose,
    pub payload: Loose,
    pub style: Loose,
    pub file: Loose,
    pub line: Loose,
    pub function: Loose,
    pub variable: Loose,
    pub stack: Loose,
    pub name: Loose,
    pub tid: Loose,
    pub rank: Loose,
    pub model: Loose,
    #[serde(rename = "Input Dims", alias = "Input dims")]
    pub shapes: Loose,
    #[serde(rename = "External id")]
    pub operator: Loose,
    #[serde(rename = "Collective name")]
    pub collective: Loose,
    #[serde(rename = "In msg nelems", alias = "In msg size")]
    pub elements_in: Loose,
    #[serde(rename = "Out msg nelems", alias = "Out msg size")]
    pub elements_out: Loose,
    pub dtype: Loose,
    #[serde(rename = "Group size")]
    pub group_size: Loose,
    pub kernel_details: Loose,
    pub memcpy_details: Loose,
    pub memset_details: Loose,
}

impl Args {
    /// Such as `[[8, 1024], []]`. Anything but brackets and numbers could be private.
    pub fn shapes(&self) -> Option<String> {
        let plain: String = self.shapes.raw().split_whitespace().collect();
        let is_shapes = plain.starts_with('[') && plain.chars().all(|c| c.is_ascii_digit() || "[],-".contains(c));
        is_shapes.then(|| plain.replace(',', ", "))
    }

    pub fn launch(&self) -> Launch {
        Launch {
            grid: self.grid.get(),
            block: self.block.get(),
            registers: self.registers.get(),
            shared_bytes: self.shared_bytes.get(),
            local_bytes: self.local_bytes.get(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Range,
    /// PyTorch's operators, and with `with_stack` its Python frames. Each gets a domain, apart from the user's ranges.
    Operator,
    PythonFrame,
    Api,
    Mpi,
    Os,
    Offload,
    Sample,
    Kernel,
    Copy,
    Fill,
    Graph,
    /// Kineto's own doings, and what it derives from other events.
    Derived,
}

impl Category {
    /// Early versions of Kineto used the capitalised names.
    pub fn named(name: &str) -> Category {
        match name {
            "cpu_op" | "Operator" => Category::Operator,
            "python_function" => Category::PythonFrame,
            "cuda_runtime" | "cuda_driver" | "Runtime" | "api" => Category::Api,
            "mpi" => Category::Mpi,
            "os" => Category::Os,
            "offload" => Category::Offload,
            "sample" => Category::Sample,
            "kernel" | "Kernel" => Category::Kernel,
            "gpu_memcpy" | "Memcpy" => Category::Copy,
            "gpu_memset" | "Memset" => Category::Fill,
            "graph" => Category::Graph,
            "gpu_user_annotation" | "cuda_sync" | "overhead" | "Trace" => Category::Derived,
            _ => Category::Range,
        }
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Category::Kernel | Category::Copy | Category::Fill | Category::Graph)
    }
}

/// A process or thread id, which may be written as `7`, `"stream 7"` or a name alone.
pub fn id(value: &Loose) -> u64 {
    let text = value.raw();
    let is_numbered = text.starts_with("stream ") || text.starts_with("thread ");
    let number = value.uint().or_else(|| numbers_in(text).next().filter(|_| is_numbered));
    number.unwrap_or_else(|| if text.is_empty() { 0 } else { stable_hash(text) >> 33 })
}

/// The rank's mark in a trace that was merged from several: `[TP01]` in the `pid` `[TP01] 4101`.
pub fn origin(pid: &Loose) -> &str {
    pid.raw().rsplit_once(' ').filter(|(_, id)| id.parse::<u64>().is_ok()).map_or("", |(origin, _)| origin)
}
