//! The part of a summary that the first screen shows.

use super::{Histogram, IcicleNode, Row, Summary, Table, Tables};

const HEADLINE_ROWS: usize = 12;
const HEADLINE_RANKS: usize = 64;
const HEADLINE_ICICLE_NODES: usize = 300;

impl Summary {
    /// The top of each list, so that its size is bounded.
    pub(crate) fn headline(&self) -> Summary {
        Summary {
            run: self.run.clone(),
            requested_step: self.requested_step.clone(),
            steps: self.steps.clone(),
            breakdown: self.breakdown,
            whole: top_rows(&self.whole, if self.steady.is_some() { 1 } else { HEADLINE_ROWS }),
            steady: self.steady.as_ref().map(|tables| top_rows(tables, HEADLINE_ROWS)),
            ranks: self.ranks.iter().take(HEADLINE_RANKS).cloned().collect(),
            findings: self.findings.clone(),
            icicle: IcicleNode::largest(&self.icicle, HEADLINE_ICICLE_NODES),
            overview: self.overview.clone(),
        }
    }
}

fn top_rows(tables: &Tables, limit: usize) -> Tables {
    let bare = |row: &Row| Row { variants: Vec::new(), histogram: Histogram::default(), ..row.clone() };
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
