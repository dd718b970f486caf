use serde::{Deserialize, Serialize};

/// Something that an import skipped, repaired or found missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Says what happened and what to do. It is published, so it holds no path and no profiler output.
    pub message: String,
    /// How many events it concerns, if it concerns events.
    pub count: Option<u64>,
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.count {
            Some(count) => write!(f, "{} ({count})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// Diagnostics in the order of their first occurrence, each message once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Records a fact about the whole trace.
    pub fn note(&mut self, message: &str) {
        self.add(message, None);
    }

    /// Counts `events` more under `message`. Zero records nothing.
    pub fn count(&mut self, message: &str, events: u64) {
        if events > 0 {
            self.add(message, Some(events));
        }
    }

    pub fn absorb(&mut self, other: &Diagnostics) {
        for diagnostic in other.iter() {
            self.add(&diagnostic.message, diagnostic.count);
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    fn add(&mut self, message: &str, count: Option<u64>) {
        match self.0.iter_mut().find(|known| known.message == message) {
            Some(known) => known.count = known.count.zip(count).map(|(a, b)| a.saturating_add(b)),
            None => self.0.push(Diagnostic { message: message.to_owned(), count }),
        }
    }
}
