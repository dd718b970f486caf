//! The step that the user asks for by name.

use itertools::Itertools;
use wildmatch::WildMatch;

use super::{WHOLE_RUN, by_range};
use crate::index::{NameId, PartIndex, Parts, RangeNames};
use crate::names;

/// The step that was asked for names no range of the run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no range is called {name:?}, so it cannot be the step{}", suggest(.repeating))]
pub struct UnknownStep {
    pub name: String,
    /// The longest ranges that repeat.
    pub repeating: Vec<String>,
}

fn suggest(repeating: &[String]) -> String {
    match repeating.iter().map(|name| format!("{name:?}")).join(", ") {
        quoted if quoted.is_empty() => quoted,
        quoted => format!("; ranges that repeat include {quoted}"),
    }
}

/// The ranges that match `pattern`, by their name in the tables or by that of any instance, and a name for them all.
pub(super) fn ranges(run: &Parts<'_>, names: &RangeNames, pattern: &str) -> Result<(String, Vec<NameId>), UnknownStep> {
    let wanted = WildMatch::new(pattern);
    let by_instance = |index: &PartIndex<'_>| -> Vec<NameId> {
        let (dictionary, of_labels) = (&index.part.dictionary, &names.of_labels[index.number as usize]);
        let labels = dictionary.labels.iter().zip(of_labels);
        labels
            .filter_map(|(label, &name)| name.filter(|_| wanted.matches(dictionary.string(label.name))))
            .unique()
            .collect()
    };
    let by_row = Some(names.matching(&wanted)).filter(|found| !found.is_empty());
    match by_row.or_else(|| run.visit(run.all(), by_instance).find(|found| !found.is_empty())) {
        Some(found) if found.len() == 1 => Ok((names.get(found[0]).name.clone(), found)),
        Some(found) => Ok((pattern.to_owned(), found)),
        None => {
            let mut all = run.visit(run.all(), |index| by_range::repeats(index, names, WHOLE_RUN, Some));
            let longest = all.find(|ranges| !ranges.is_empty()).into_iter().flatten();
            let repeating = longest.filter(|range| range.instances.len() > 1).take(5);
            let repeating = repeating.map(|range| names::clip(&names.get(range.name).name, 60)).collect();
            Err(UnknownStep { name: pattern.to_owned(), repeating })
        }
    }
}
