//! A figure of the user's own, such as a grind time or a throughput.

use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::numbers::median;

const MAX_TEXT_CHARS: usize = 60;

/// It is read from `NAME=VALUE[ UNIT][,higher][,gate]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    /// Above zero.
    pub value: f64,
    /// May be empty.
    pub unit: String,
    pub higher_is_better: bool,
    /// It can make the verdict, and so fail a gate.
    pub gates: bool,
}

impl Metric {
    /// One for each name. A name that is given several times, as for repeated runs, has the median of its values.
    pub fn merged(all: &[Metric]) -> Vec<Metric> {
        let merge = |first: &Metric| {
            let values = all.iter().filter(|other| other.is_like(first)).map(|other| other.value);
            Metric { value: median(values), ..first.clone() }
        };
        all.iter().unique_by(|metric| &metric.name).map(merge).collect()
    }

    /// Whether it keeps to the limits of one that was read from text. One from a file may not.
    pub fn is_valid(&self) -> bool {
        let is_short = |text: &str| text.chars().count() <= MAX_TEXT_CHARS;
        (1e-30..1e30).contains(&self.value) && is_short(&self.name) && is_short(&self.unit)
    }

    /// Whether the two values can be held against each other.
    pub fn is_like(&self, other: &Metric) -> bool {
        (&self.name, &self.unit, self.higher_is_better) == (&other.name, &other.unit, other.higher_is_better)
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Metric, String> {
        let halves = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, rest) = halves.ok_or("write it as NAME=VALUE, such as 'grind time=1.52 ns'")?;
        let mut parts = rest.split(',').map(str::trim);
        let figure = parts.next().unwrap_or_default();
        let number = |end: usize| Some((figure.get(..end)?.parse().ok()?, figure[end..].trim()));
        let (value, unit) = (1..=figure.len()).rev().find_map(number).ok_or("the value is not a number")?;
        let (name, unit) = (name.trim().to_owned(), unit.to_owned());
        if unit.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            || unit.starts_with("D+")
            || unit.starts_with("D-")
        {
            return Err(format!("'{figure}' is not one number and a unit: write an exponent with E"));
        }
        if unit.split(' ').any(|word| ["higher", "lower", "gate"].contains(&word)) {
            return Err("put a comma before higher, lower or gate".to_owned());
        }
        let mut metric = Metric { name, value, unit, higher_is_better: false, gates: false };
        for option in parts {
            match option {
                "higher" | "lower" => metric.higher_is_better = option == "higher",
                "gate" => metric.gates = true,
                _ => return Err(format!("'{option}' after a comma is none of higher, lower and gate")),
            }
        }
        let limits = || format!("the value must be above 0, and the name and unit at most {MAX_TEXT_CHARS} characters");
        metric.is_valid().then_some(metric).ok_or_else(limits)
    }
}

#[test]
fn a_metric_is_a_name_a_number_a_unit_and_options() {
    let read = |text: &str| text.parse().map(|it: Metric| (it.name, it.value, it.unit, it.higher_is_better, it.gates));
    assert_eq!(read("grind=1.5"), Ok(("grind".into(), 1.5, String::new(), false, false)));
    assert_eq!(
        read("cell rate = 2e3cells/s, higher,gate"),
        Ok(("cell rate".into(), 2e3, "cells/s".into(), true, true))
    );
    for wrong in [
        "grind",
        "=1",
        "grind=",
        "grind=fast",
        "grind=0",
        "grind=nan",
        "grind=1,5",
        "grind=1.5D-3",
        "grind=1 2",
        "grind=1 ns gate",
    ] {
        assert!(read(wrong).is_err(), "{wrong}");
    }
}
