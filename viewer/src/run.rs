//! A `.wlp` file that is open in the page.

use std::sync::Arc;

use warplens_analysis::{Analysis, Extra, Metric, Observation, Summary};
use warplens_profile::wlp::{Head, PREAMBLE_BYTES};

use crate::source::{LoadError, Source};

/// What the head of the file holds, and the means to read the rest. It is cheap to clone.
#[derive(Clone)]
pub struct Run {
    pub source: Source,
    pub head: Arc<Head>,
    /// The summary with only the top of each table. Its `run`, `steps` and `overview` are whole.
    pub headline: Arc<Summary>,
    pub observations: Arc<[Observation]>,
    pub metrics: Arc<[Metric]>,
    /// Those that it has rows for.
    pub extras: Arc<[Extra]>,
    /// Whether this release would compute the same figures as the one that wrote the file.
    pub is_current: bool,
}

impl Run {
    pub async fn open(source: Source) -> Result<Run, LoadError> {
        let preamble = source.read(0..source.size().min(PREAMBLE_BYTES as u64)).await?;
        let head = Head::decode(&source.read(0..Head::end(&preamble)?).await?)?;
        let Analysis { summary, facts, .. } = Analysis::decode(&head.headline, &head.diagnostics)?;
        let extras = Extra::ALL.into_iter().filter(|&extra| facts.has(extra)).collect();
        let (is_current, observations, metrics) = (facts.is_current(), facts.observations.into(), facts.metrics.into());
        Ok(Run { source, head: Arc::new(head), headline: Arc::new(summary), observations, metrics, extras, is_current })
    }

    /// Reads every table.
    pub async fn summary(&self) -> Result<Summary, LoadError> {
        Ok(self.analysis().await?.summary)
    }

    /// Reads all that a comparison needs.
    pub async fn analysis(&self) -> Result<Analysis, LoadError> {
        let deflated = self.source.read(self.head.summary.range()).await?;
        Ok(Analysis::decode(&self.head.summary.inflate(&deflated)?, &self.head.diagnostics)?)
    }
}
