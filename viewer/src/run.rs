//! A `.wlp` file that is open in the page.

use std::sync::Arc;

use warplens_analysis::Summary;
use warplens_profile::wlp::{Head, PREAMBLE_BYTES};

use crate::source::{LoadError, Source};

/// What the head of the file holds, and the means to read the rest. It is cheap to clone.
#[derive(Clone)]
pub struct Run {
    pub source: Source,
    pub head: Arc<Head>,
    /// The summary with only the top of each table. Its `run`, `steps` and `overview` are whole.
    pub headline: Arc<Summary>,
}

impl Run {
    pub async fn open(source: Source) -> Result<Run, LoadError> {
        let preamble = source.read(0..source.size().min(PREAMBLE_BYTES as u64)).await?;
        let head = Head::decode(&source.read(0..Head::end(&preamble)?).await?)?;
        let headline = Arc::new(Summary::decode(&head.headline, &head.diagnostics)?);
        Ok(Run { source, head: Arc::new(head), headline })
    }

    /// Reads every table.
    pub async fn summary(&self) -> Result<Summary, LoadError> {
        let deflated = self.source.read(self.head.summary.range()).await?;
        Ok(Summary::decode(&self.head.summary.inflate(&deflated)?, &self.head.diagnostics)?)
    }
}
