//! Places the nodes of a tree as nested bars.

/// Narrower bars are left out until a zoom widens them, which bounds the work by the chart's width.
const NARROWEST: f64 = 0.002;
/// Counted from the zoomed node.
const MOST_LEVELS: usize = 14;

/// Across the chart, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    pub node: usize,
    pub level: usize,
    pub left: f64,
    pub width: f64,
}

/// `nodes` are each a parent, which comes earlier, and a size. `zoom` fills the width, under its nearest ancestors.
pub fn layout(nodes: &[(Option<usize>, f64)], zoom: Option<usize>) -> Vec<Bar> {
    let mut children = vec![Vec::new(); nodes.len()];
    let mut roots = Vec::new();
    for (node, &(parent, _)) in nodes.iter().enumerate() {
        parent.map_or(&mut roots, |parent| &mut children[parent]).push(node);
    }
    let spread = |siblings: &[usize], level, mut left, width: f64, parent_size: f64| {
        // Sampled or overlapping children can add up to more than their parent.
        let scale = width / siblings.iter().map(|&node| nodes[node].1).sum::<f64>().max(parent_size);
        let place = |&node: &usize| {
            let bar = Bar { node, level, left, width: nodes[node].1 * scale };
            left += bar.width;
            bar
        };
        siblings.iter().map(place).filter(|bar| bar.width >= NARROWEST).collect::<Vec<_>>()
    };

    let path: Vec<usize> = std::iter::successors(zoom, |&node| nodes[node].0).take(MOST_LEVELS).collect();
    let full = |(level, &node)| Bar { node, level, left: 0.0, width: 1.0 };
    let mut bars: Vec<Bar> = path.iter().rev().enumerate().map(full).collect();
    let mut stack = match zoom {
        Some(node) if nodes[node].1 > 0.0 => bars.pop().into_iter().collect(),
        Some(_) => return Vec::new(),
        None => spread(&roots, 0, 0.0, 1.0, 0.0),
    };
    stack.reverse();
    while let Some(bar) = stack.pop() {
        bars.push(bar);
        if bar.level + 1 < path.len() + MOST_LEVELS {
            let nested = spread(&children[bar.node], bar.level + 1, bar.left, bar.width, nodes[bar.node].1);
            stack.extend(nested.into_iter().rev());
        }
    }
    bars
}

#[test]
fn children_stay_inside_their_parent_and_a_zoom_fills_the_width() {
    let nodes = [(None, 8.0), (Some(0), 2.0), (Some(0), 4.0), (Some(2), 6.0), (Some(2), 2.0), (Some(0), 0.0)];
    let placed =
        |zoom| layout(&nodes, zoom).iter().map(|bar| (bar.node, bar.level, bar.left, bar.width)).collect::<Vec<_>>();
    let whole = [(0, 0, 0.0, 1.0), (1, 1, 0.0, 0.25), (2, 1, 0.25, 0.5), (3, 2, 0.25, 0.375), (4, 2, 0.625, 0.125)];
    assert_eq!(placed(None), whole);
    assert_eq!(placed(Some(2)), [(0, 0, 0.0, 1.0), (2, 1, 0.0, 1.0), (3, 2, 0.0, 0.75), (4, 2, 0.75, 0.25)]);
    assert_eq!(placed(Some(5)), []);
}
