//! The optional `warplens.toml`.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use warplens_analysis::{Budget, Exact, Rules};

const DEFAULT_PATH: &str = "warplens.toml";

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub step: Option<String>,
    pub communication: Vec<String>,
    /// `None` without a file. Then those that the baseline was stored with apply.
    pub rules: Option<Rules>,
    pub scaling: Option<Scaling>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// Every size solves the same problem
    Strong,
    /// The problem grows with the size
    Weak,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    step: Option<String>,
    scaling: Option<Scaling>,
    device_floor_percent: Option<Percent>,
    host_floor_percent: Option<Percent>,
    min_share_percent: Option<Percent>,
    min_step_share_percent: Option<Percent>,
    #[serde(default)]
    communication: Vec<String>,
    #[serde(default)]
    ignore: Vec<String>,
    #[serde(default)]
    budget: Vec<Budgets>,
}

/// One `[[budget]]`, which may have several keys.
#[derive(Deserialize)]
#[serde(try_from = "toml::Table")]
struct Budgets(Vec<Budget>);

impl TryFrom<toml::Table> for Budgets {
    type Error = String;

    fn try_from(mut keys: toml::Table) -> Result<Budgets, String> {
        let place =
            keys.remove("in").map(|place| place.as_str().map(str::to_owned).ok_or("write `in` as a name in quotes"));
        let place = place.transpose()?;
        let known = || Exact::with_budgets().map(Exact::name).collect::<Vec<_>>().join(", ");
        let budget = |(key, limit): (String, toml::Value)| {
            let what = Exact::with_budgets().find(|what| what.name() == key);
            let what = what.ok_or_else(|| format!("a budget has no key `{key}`: it has in, {}", known()))?;
            let at_most = limit.as_float().or(limit.as_integer().map(|number| number as f64));
            if !at_most.is_some_and(|it| it.is_finite() && it >= 0.0) && limit.as_str() != Some("baseline") {
                return Err(format!("the budget for {key} is a number of 0 or more, or \"baseline\""));
            } else if what == Exact::DeviceMemoryBytes && place.is_some() {
                return Err(format!("the budget for {key} is for the whole run, so it takes no `in`"));
            }
            Ok(Budget { place: place.clone(), what, at_most })
        };
        let all: Vec<Budget> = keys.into_iter().map(budget).collect::<Result<_, _>>()?;
        if all.is_empty() { Err(format!("a budget needs one of {}", known())) } else { Ok(Budgets(all)) }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Percent {
    fraction: f64,
}

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(percent: f64) -> Result<Self, Self::Error> {
        let is_valid = percent.is_finite() && percent >= 0.0;
        is_valid.then_some(Percent { fraction: percent / 100.0 }).ok_or("a percentage is a number of 0 or more")
    }
}

impl Config {
    /// Reads `path` or, without one, `warplens.toml` in the working folder if it is there.
    pub fn load(path: Option<&Path>) -> Result<Config> {
        let Some(path) = path.or(Some(Path::new(DEFAULT_PATH)).filter(|path| path.exists())) else {
            return Ok(Config::default());
        };
        let read = || Config::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Config> {
        let file: File = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })?;
        let mut rules = Rules::default();
        rules.device_floor = file.device_floor_percent.map_or(rules.device_floor, |floor| floor.fraction);
        rules.host_floor = file.host_floor_percent.map_or(rules.host_floor, |floor| floor.fraction);
        rules.min_share = file.min_share_percent.map_or(rules.min_share, |share| share.fraction);
        rules.min_step_share = file.min_step_share_percent.map_or(rules.min_step_share, |share| share.fraction);
        rules.ignore = file.ignore;
        rules.budgets = file.budget.into_iter().flat_map(|table| table.0).collect();
        Ok(Config { step: file.step, communication: file.communication, rules: Some(rules), scaling: file.scaling })
    }
}
