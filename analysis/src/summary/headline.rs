//! The part of a summary that the first screen shows.

use super::{Histogram, IcicleNode, Row, Summary, Table, Tables};
use crate::Loop;
use crate::measure::Measures;

const HEADLINE_ROWS: usize = 12;
const HEADLINE_RANKS: usize = 64;
const HEADLINE_ICICLE_NODES: usize = 300;

impl Summary {
    /// The top of each list, so that its size is bounded.
    pub(crate) fn headline(&self) -> Summary {
        let top_of_loop = |own: &Loop| Loop {
            steps: own.steps.clone(),
            tables: top_rows(&own.tables, HEADLINE_ROWS),
            timing: Default::default(),
        };
        let large = [Table::Counters, Table::CriticalPath, Table::Messages, Table::Collectives, Table::Resources];
        Summary {
            method: self.method,
            run: self.run.clone(),
            whole: top_rows(&self.whole, if self.loops.is_empty() { HEADLINE_ROWS } else { 1 }),
            loops: self.loops.iter().map(top_of_loop).collect(),
            breakdown: self.breakdown,
            ranks: self.ranks.iter().take(HEADLINE_RANKS).cloned().collect(),
            findings: self.findings.clone(),
            icicle: IcicleNode::largest(&self.icicle, HEADLINE_ICICLE_NODES),
            overview: self.overview.clone(),
            requested_step: self.requested_step.clone(),
            measures: Measures { work_ns: self.measures.work_ns, ..Measures::default() },
            metrics: self.metrics.clone(),
            context: self.context.clone(),
            omitted: large.into_iter().filter(|&table| self.has(table)).collect(),
            ..Summary::default()
        }
    }
}

fn top_rows(tables: &Tables, limit: usize) -> Tables {
    let bare =
        |row: &Row| Row { variants: Vec::new(), histogram: Histogram::default(), over_steps: None, ..row.clone() };
    let top = |(&table, rows): (&Table, &Vec<Row>)| (table, rows.iter().take(limit).map(bare).collect());
    Tables(tables.0.iter().map(top).collect())
}

impl IcicleNode {
    /// At most `limit` of the nodes, the largest, still as a tree.
    pub(crate) fn largest(nodes: &[IcicleNode], limit: usize) -> Vec<IcicleNode> {
        let mut sizes: Vec<f64> = nodes.iter().map(|node| node.host_ns.max(node.gpu_busy_ns.unwrap_or(0.0))).collect();
        // A parent counts as at least as large as its child, so that it is never the one dropped.
        for (index, node) in nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                sizes[parent as usize] = sizes[parent as usize].max(sizes[index]);
            }
        }
        let mut kept: Vec<usize> = (0..nodes.len()).collect();
        kept.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        kept.truncate(limit);
        kept.sort_unstable();
        let renumber = |parent: u32| kept.binary_search(&(parent as usize)).ok().map(|index| index as u32);
        kept.iter()
            .map(|&index| IcicleNode { parent: nodes[index].parent.and_then(renumber), ..nodes[index].clone() })
            .collect()
    }
}
