use serde::{Deserialize, Serialize};

/// Something that an import skipped, repaired or found missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Says what happened and what to do. It is published, so it holds no path and no profiler output.
    pub message: String,
    /// How many events it concerns, if it concerns events.
    pub count: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss: Option<Loss>,
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.count {
            Some(count) => write!(f, "{} ({count})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// How a trace came to lack records that the profiler took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// A file ends early, so any number of events may be missing.
    CutOff,
    /// Some events were unusable. Their number is known.
    Damaged,
    /// The profiler says that it may have dropped some.
    Dropped,
}

/// Diagnostics in the order of their first occurrence, each message once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Diagnostics {
    /// Records a fact about the whole trace.
    pub fn note(&mut self, message: &str) {
        self.add(message, None, None);
    }

    /// Counts `events` more under `message`. Zero records nothing.
    pub fn count(&mut self, message: &str, events: u64) {
        if events > 0 {
            self.add(message, Some(events), None);
        }
    }

    /// Like [`Diagnostics::count`], for a fault that makes the figures too low.
    pub fn count_loss(&mut self, loss: Loss, message: &str, count: u64) {
        if count > 0 {
            self.add(message, Some(count), Some(loss));
        }
    }

    /// Like [`Diagnostics::note`], for a loss of unknown size.
    pub fn note_loss(&mut self, loss: Loss, message: &str) {
        self.add(message, None, Some(loss));
    }

    /// The sum of what was counted as this kind of loss. One of unknown size counts as 1.
    pub fn lost(&self, loss: Loss) -> u64 {
        self.iter().filter(|it| it.loss == Some(loss)).map(|it| it.count.unwrap_or(1)).fold(0, u64::saturating_add)
    }

    pub fn absorb(&mut self, other: &Diagnostics) {
        other.iter().for_each(|it| self.add(&it.message, it.count, it.loss));
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    fn add(&mut self, message: &str, count: Option<u64>, loss: Option<Loss>) {
        match self.0.iter_mut().find(|known| known.message == message) {
            Some(known) => known.count = known.count.zip(count).map(|(a, b)| a.saturating_add(b)),
            None => self.0.push(Diagnostic { message: message.to_owned(), count, loss }),
        }
    }
}
