//! How a search for the first slow commit ended.

use super::list;
use crate::units::percent;

/// Growths are fractions. `total` is that between the two ends, and `limit` what counts as slow.
pub enum Finding {
    First {
        commit: String,
        title: String,
        own: f64,
        total: f64,
    },
    /// The limit is passed at this commit, which adds less than that itself.
    Spread {
        title: String,
        total: f64,
        limit: f64,
    },
    /// `untried` come just before the slow one.
    Among {
        slow: String,
        untried: Vec<String>,
    },
    NoSlowdown {
        limit: f64,
    },
    CannotTell,
}

pub fn reason(finding: &Finding) -> String {
    match finding {
        Finding::First { title, own, total, .. } if *own < total / 2.0 => format!(
            "The slowdown of {} is spread over several commits. The first slow one is {title}, with {}. For the next, bisect again from there.",
            percent(*total),
            percent(*own)
        ),
        Finding::First { title, .. } => format!("The first slow commit is {title}."),
        Finding::Spread { title, total, limit } => format!(
            "The slowdown of {} is spread over several commits. It passes {} at {title}, which adds less than that itself.",
            percent(*total),
            percent(*limit)
        ),
        Finding::Among { slow, untried } => format!(
            "The first slow commit is {slow}, or one that had to be skipped, since it did not build or run alike: {}.",
            list(untried.clone())
        ),
        Finding::NoSlowdown { limit } => {
            format!("There is no slowdown of over {} between the two commits.", percent(*limit))
        }
        Finding::CannotTell => "It cannot be told whether the second commit is slower than the first.".to_owned(),
    }
}
