use serde::{Deserialize, Serialize};

/// Times stay within this of zero, so that differences cannot overflow. As a wall clock, it is 2116.
const MAX_TIME_NS: i64 = (1 << 62) - 1;
/// About 13 days. A longer event is a fault in the trace, such as a start that was never filled in.
const MAX_DURATION_NS: i64 = 1 << 50;

/// A stretch of time, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Window {
    pub start: i64,
    pub end: i64,
}

impl Window {
    #[inline]
    pub fn new(start: i64, end: i64) -> Self {
        Self { start, end }
    }

    #[inline]
    pub fn duration_ns(self) -> u64 {
        self.end.saturating_sub(self.start).max(0) as u64
    }

    /// Whether `other` lies wholly inside, edges included.
    #[inline]
    pub fn contains(self, other: Window) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Whether the two share an instant, edges included.
    pub fn touches(self, other: Window) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// The time in both. It has no duration if they are apart.
    #[inline]
    pub fn intersection(self, other: Window) -> Window {
        Window::new(self.start.max(other.start), self.end.min(other.end))
    }

    /// The shortest window that contains both.
    pub fn hull(self, other: Window) -> Window {
        Window::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn shifted(self, by_ns: i64) -> Window {
        Window::new(self.start.saturating_add(by_ns), self.end.saturating_add(by_ns))
    }

    /// Whether an event could have these times.
    #[inline]
    pub fn is_plausible(self) -> bool {
        -MAX_TIME_NS <= self.start
            && self.start <= self.end
            && self.end <= MAX_TIME_NS
            && self.end - self.start <= MAX_DURATION_NS
    }
}
