//! What a run ran on, as far as that decides which runs it can be compared with.

use std::fmt;

use serde::{Deserialize, Serialize};
use warplens_analysis::{Summary, names};

/// A site stores it as its text, such as `NVIDIA H100 · 4 ranks`. Histories are named by that, so it must not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub struct Hardware {
    pub processor: Processor,
    pub ranks: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Processor {
    #[default]
    Cpu,
    UnnamedGpu,
    /// It did not run: there is only a build log.
    None,
    /// The names of the GPUs' models.
    Gpu(String),
}

impl Hardware {
    pub fn of(summary: &Summary) -> Hardware {
        let run = &summary.run;
        let processor = match (run.gpus.is_empty(), run.gpu_count) {
            _ if summary.is_compiled_only() => Processor::None,
            (false, _) => Processor::Gpu(names::clip(&run.gpus.join(" + "), 100)),
            (true, 0) => Processor::Cpu,
            (true, _) => Processor::UnnamedGpu,
        };
        Hardware { processor, ranks: run.rank_count.max(1) }
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.processor {
            Processor::Cpu => "CPU",
            Processor::UnnamedGpu => "GPU",
            Processor::None => "only compiled",
            Processor::Gpu(models) => models,
        })?;
        if self.ranks > 1 { write!(f, " · {} ranks", self.ranks) } else { Ok(()) }
    }
}

impl From<Hardware> for String {
    fn from(hardware: Hardware) -> String {
        hardware.to_string()
    }
}

impl From<String> for Hardware {
    fn from(text: String) -> Hardware {
        let halves = text.strip_suffix(" ranks").and_then(|rest| rest.rsplit_once(" · "));
        let (name, ranks) = halves.and_then(|(name, ranks)| Some((name, ranks.parse().ok()?))).unwrap_or((&text, 1));
        let processor = match name {
            "CPU" => Processor::Cpu,
            "GPU" => Processor::UnnamedGpu,
            "only compiled" => Processor::None,
            models => Processor::Gpu(models.to_owned()),
        };
        Hardware { processor, ranks }
    }
}

#[test]
fn the_stored_text_is_read_and_written_alike() {
    for text in ["CPU", "GPU · 2 ranks", "NVIDIA H100 · 16 ranks", "CPUtech X · many ranks"] {
        assert_eq!(Hardware::from(text.to_owned()).to_string(), text);
    }
    assert_eq!(Hardware::from("CPU · 4 ranks".to_owned()), Hardware { processor: Processor::Cpu, ranks: 4 });
}
