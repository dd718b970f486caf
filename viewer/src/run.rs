//! A `.wlp` file that is open in the page.

use std::sync::Arc;

use warplens_analysis::{StoredSummary, Summary};
use warplens_profile::wlp::{Head, PREAMBLE_BYTES};

use crate::source::{LoadError, Source};

/// What the head of the file holds, and the means to read the rest. It is cheap to clone.
#[derive(Clone)]
pub struct Run {
    pub source: Source,
    pub head: Arc<Head>,
    /// The summary with only the top of each table. Its `run`, `steps`, `findings` and `overview` are whole.
    pub headline: Arc<Summary>,
    /// Whether this release would compute the same figures as the one that wrote the file.
    pub is_current: bool,
}

impl Run {
    pub async fn open(source: Source) -> Result<Run, LoadError> {
        let preamble = source.read(0..source.size().min(PREAMBLE_BYTES as u64)).await?;
        let head = Head::decode(&source.read(0..Head::end(&preamble)?).await?)?;
        let stored = StoredSummary::decode(&head.headline)?;
        Ok(Run { source, head: Arc::new(head), is_current: stored.is_current(), headline: Arc::new(stored.summary) })
    }

    /// Reads every table.
    pub async fn summary(&self) -> Result<Summary, LoadError> {
        let deflated = self.source.read(self.head.summary.range()).await?;
        Ok(StoredSummary::decode(&self.head.summary.inflate(&deflated)?)?.summary)
    }
}
