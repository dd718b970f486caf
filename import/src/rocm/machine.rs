use std::collections::BTreeMap;

use warplens_profile::{Architecture, CopyDirection, GpuSpec, MAX_GPUS_OF_A_NODE, Part, stable_hash};

/// A node and its agents, as ROCm calls CPUs and GPUs.
#[derive(Default)]
pub struct Machine {
    node: Option<u64>,
    /// By agent id: the index among GPUs, or `None` for a CPU.
    agents: BTreeMap<u64, Option<u32>>,
    /// By index among GPUs.
    models: BTreeMap<u32, Option<String>>,
    specs: BTreeMap<u32, GpuSpec>,
    /// The driver's number for each. Under Slurm's cgroups, every rank has the index 0 for the GPU that it sees.
    driver_numbers: BTreeMap<u32, u32>,
}

impl Machine {
    pub fn set_node(&mut self, machine_id: &str, host_name: &str) {
        let is_known = !(machine_id.is_empty() && host_name.is_empty());
        self.node = is_known.then(|| stable_hash(&format!("{machine_id} {host_name}")));
    }

    pub fn add_cpu(&mut self, agent: u64) {
        self.agents.insert(agent, None);
    }

    /// Without an `index`, GPUs are numbered as they are added. `architecture` is a name such as `gfx90a`.
    pub fn add_gpu(
        &mut self,
        agent: u64,
        index: Option<u64>,
        product: &str,
        architecture: &str,
        [compute_units, node_id]: [Option<u64>; 2],
    ) {
        let index = index.unwrap_or(self.models.len() as u64) as u32;
        self.agents.insert(agent, Some(index));
        self.driver_numbers.extend(node_id.map(|id| (index, (id % u64::from(MAX_GPUS_OF_A_NODE)) as u32)));
        self.specs.insert(index, GpuSpec::new(Architecture::parse(architecture), compute_units));
        // The driver gives this name to every GPU that it has no entry for.
        let is_generic = product.is_empty() || product == "AMD Radeon Graphics";
        let model = if is_generic { format!("{product} {architecture}").trim().to_owned() } else { product.to_owned() };
        self.models.insert(index, Some(model).filter(|model| !model.is_empty()));
    }

    /// The number of an agent among the GPUs, or its own id if the trace does not list it.
    pub fn gpu(&self, agent: Option<u64>) -> u32 {
        let agent = agent.unwrap_or(0);
        self.agents.get(&agent).map_or(agent as u32, |index| index.unwrap_or(0))
    }

    /// The GPU on whose lanes a copy is shown, and its direction with copies between two GPUs told apart.
    pub fn copy(&self, direction: CopyDirection, from: Option<u64>, to: Option<u64>) -> (u32, CopyDirection) {
        match direction {
            CopyDirection::HostToDevice => (self.gpu(to), direction),
            CopyDirection::DeviceToDevice if from.zip(to).is_some_and(|(from, to)| from != to) => {
                (self.gpu(from), CopyDirection::PeerToPeer)
            }
            _ => (self.gpu(from.or(to)), direction),
        }
    }

    pub fn architecture(&self, gpu: u32) -> Option<Architecture> {
        self.specs.get(&gpu)?.architecture
    }

    pub fn describe(&self, Part { process, gpus, .. }: &mut Part) {
        process.node = self.node.map(|node| (node >> 32) as u32);
        for at in 0..process.devices.len() {
            let number = process.devices[at].number;
            let identity = process.identity_by_node(*self.driver_numbers.get(&number).unwrap_or(&number));
            let device = &mut process.devices[at];
            gpus.specs.extend(self.specs.get_key_value(&device.number));
            device.model = self.models.get(&device.number).cloned().flatten();
            device.identity = identity;
        }
    }
}
