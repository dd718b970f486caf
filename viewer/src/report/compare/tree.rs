//! The range tree, coloured by change.

use std::collections::HashMap;

use leptos::prelude::*;
use warplens_analysis::RowRef;
use warplens_present::units;
use warplens_verdict::{Change, Comparison, RowVerdict, TreeChange};

use crate::charts::{IcicleNode, Measure, icicles};
use crate::report::OpenReport;
use crate::report::links::Target;
use crate::ui::{card, swatch};

const SLOWER: [&str; 2] = ["var(--worse-pale)", "var(--worse-fill)"];
const FASTER: [&str; 2] = ["var(--better-pale)", "var(--better-fill)"];
const NOISE: &str = "var(--neutral)";
/// A time that changed by this factor, either way, gets the stronger colour.
const LARGE_FACTOR: f64 = 1.5;

pub fn view(comparison: &Comparison) -> Option<AnyView> {
    // Colours would be a verdict.
    comparison.tree.first().filter(|_| comparison.is_measured())?;
    let report = OpenReport::get();
    let nodes =
        Memo::new(move |_| report.comparison.as_ref().map(|comparison| nodes(&comparison.tree)).unwrap_or_default());
    let key = view! {
        <span class="muted">{swatch(SLOWER[1])} " Slower " {swatch(NOISE)} " Within noise " {swatch(FASTER[1])} " Faster"</span>
    };
    Some(card("Ranges, by change", key, icicles(nodes, |row: RowRef| Target::Row(row).link("", "Open in table"))))
}

fn nodes(tree: &[TreeChange]) -> Vec<IcicleNode> {
    let mut earlier: HashMap<&[String], usize> = HashMap::new();
    let mut nodes = Vec::new();
    for change in tree {
        let Some((name, outer)) = change.path.split_last() else { continue };
        let parent = earlier.get(outer).copied();
        earlier.insert(&change.path, nodes.len());
        let measures = [Some(measure(change.host)), change.gpu.map(measure)];
        nodes.push(IcicleNode { parent, title: name.clone(), row: change.row, measures });
    }
    nodes
}

fn measure(change: Change) -> Measure {
    let is_large = change.ratio().is_none_or(|ratio| (1.0 + ratio).ln().abs() > LARGE_FACTOR.ln());
    let color = match change.verdict {
        RowVerdict::Regressed | RowVerdict::Added => SLOWER[usize::from(is_large)],
        RowVerdict::Improved | RowVerdict::Removed => FASTER[usize::from(is_large)],
        RowVerdict::Unchanged => NOISE,
    };
    let how = change.ratio().map_or(change.verdict.name().to_owned(), units::percent_change);
    let ns = change.ns.unwrap_or(0.0);
    // The wider of the two, so that a range which shrank stays in sight.
    Measure { size: ns.max(change.baseline_ns.unwrap_or(0.0)), color, text: format!("{how}, {}", units::duration(ns)) }
}
