//! The tree of ranges, with the sampled functions below the range that they ran in.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use warplens_profile::{Detail, FrameId, TrackKind, Window};

use crate::index::{PartIndex, PathId};
use crate::intervals::Seeker;
use crate::tally::{MAX_STACK_DEPTH, Scope, function_row, with_callers};
use crate::{IcicleNode, Row, RowId, RowRef, Table, Tables};

const MAX_NODES: usize = 2000;

/// Functions from the outermost caller inwards.
type Stack = Vec<(String, RowId)>;

/// The time of each stack of samples, by the path of the ranges around it.
#[derive(Default)]
pub(crate) struct Sampled(BTreeMap<Vec<String>, BTreeMap<Stack, f64>>);

impl Sampled {
    pub fn of(index: &PartIndex<'_>, scope: Scope<'_>) -> Sampled {
        let (dictionary, mut sampled) = (&index.part.dictionary, Sampled::default());
        for (path, stacks) in sampled_ns(index, scope) {
            let below =
                sampled.0.entry(path.map_or(Vec::new(), |path| index.paths.spell(path, index.names))).or_default();
            for (stack, ns) in with_callers(dictionary, stacks.into_iter()) {
                let rows = dictionary.stack(stack).take(MAX_STACK_DEPTH).map(|frame| function_row(dictionary, frame));
                let mut stack: Stack = rows.map(|row| (row.title(Table::Functions), row.id())).collect();
                stack.reverse();
                *below.entry(stack).or_default() += ns;
            }
        }
        sampled
    }

    pub fn absorb(&mut self, other: Sampled) {
        for (path, stacks) in other.0 {
            let below = self.0.entry(path).or_default();
            stacks.into_iter().for_each(|(stack, ns)| *below.entry(stack).or_default() += ns);
        }
    }
}

/// `tables` are of the same scope as `sampled`, and `divisor` turns their sums into the figures to show.
pub(crate) fn build(sampled: Sampled, tables: &Tables, divisor: f64) -> Vec<IcicleNode> {
    let mut rows: Vec<&Row> = tables.rows(Table::Tree).iter().collect();
    rows.sort_by_key(|row| (row.path.len(), row.first_ns));
    let (mut nodes, mut by_path) = (Vec::new(), FxHashMap::default());
    for row in rows {
        let parent = nearest(&by_path, &row.path[..row.path.len().saturating_sub(1)]);
        by_path.insert(row.path.as_slice(), nodes.len() as u32);
        nodes.push(IcicleNode {
            parent,
            name: row.title(Table::Tree),
            row: RowRef { table: Table::Tree, id: row.id() },
            host_ns: row.total_ns as f64 / divisor,
            gpu_busy_ns: row.gpu.map(|gpu| gpu.busy_ns as f64 / divisor),
        });
    }

    let mut below: BTreeMap<Option<u32>, BTreeMap<Stack, f64>> = BTreeMap::new();
    for (path, stacks) in sampled.0 {
        let below = below.entry(nearest(&by_path, &path)).or_default();
        stacks.into_iter().for_each(|(stack, ns)| *below.entry(stack).or_default() += ns / divisor);
    }
    below.iter().for_each(|(&range, stacks)| add_stacks(&mut nodes, range, stacks));
    IcicleNode::largest(&nodes, MAX_NODES)
}

/// The node of the longest beginning of `path` that has one. A range around all steps has none in a step's view.
fn nearest(by_path: &FxHashMap<&[String], u32>, path: &[String]) -> Option<u32> {
    (1..=path.len()).rev().find_map(|length| by_path.get(&path[..length]).copied())
}

fn sampled_ns(index: &PartIndex<'_>, scope: Scope<'_>) -> BTreeMap<Option<PathId>, FxHashMap<FrameId, f64>> {
    let (mut filter, mut sums) = (scope.filter_or_all(index), BTreeMap::<_, FxHashMap<_, _>>::new());
    for track in index.part.tracks_of(TrackKind::Samples) {
        let (nest, mut seeker) = (index.nest(track.owner), Seeker::default());
        for span in track.spans.iter().filter(|span| filter.step_of(span.window()).is_some()) {
            let Detail::Sample { stack } = index.part.dictionary.detail(span.label) else { continue };
            let path = nest.and_then(|nest| nest.path_around(Window::new(span.start, span.start), &mut seeker));
            *sums.entry(path).or_default().entry(stack).or_default() += span.duration_ns() as f64;
        }
    }
    sums
}

fn add_stacks(nodes: &mut Vec<IcicleNode>, range: Option<u32>, stacks: &BTreeMap<Stack, f64>) {
    // Callers that nearly every sample shares, such as `_start` and `main`, only push the rest out of sight.
    let Some((heaviest, _)) = stacks.iter().max_by(|a, b| a.1.total_cmp(b.1)) else { return };
    let time_below =
        |callers: &[_]| stacks.iter().filter(|(stack, _)| stack.starts_with(callers)).map(|(_, ns)| ns).sum::<f64>();
    let all_ns = time_below(&[]);
    let shared = (1..=heaviest.len()).take_while(|&length| time_below(&heaviest[..length]) >= 0.97 * all_ns).count();
    let skipped = &heaviest[..shared.saturating_sub(1)];

    let mut children: FxHashMap<(Option<u32>, RowId), u32> = FxHashMap::default();
    for (stack, ns) in stacks {
        let common = stack.iter().zip(skipped).take_while(|(a, b)| a == b).count();
        let mut parent = range;
        for (name, id) in &stack[common.min(stack.len() - 1)..] {
            let node = *children.entry((parent, *id)).or_insert_with(|| {
                let row = RowRef { table: Table::Functions, id: *id };
                nodes.push(IcicleNode { parent, name: name.clone(), row, host_ns: 0.0, gpu_busy_ns: None });
                nodes.len() as u32 - 1
            });
            nodes[node as usize].host_ns += ns;
            parent = Some(node);
        }
    }
}
