use std::ops::Range;

/// Finds the greatest item of any range in logarithmic time, where a scan would take linear time.
///
/// It is a binary tree in an array. Node `k` has the children `2k` and `2k + 1`, and the items themselves
/// are the nodes from `len` up. Each node holds the index of the greatest item below it.
#[derive(Debug, Default)]
pub struct Pyramid(Vec<u32>);

impl Pyramid {
    pub fn new<K: PartialOrd>(len: usize, key: impl Fn(usize) -> K) -> Pyramid {
        let mut pyramid = Pyramid(vec![0; len]);
        for node in (1..len).rev() {
            let (left, right) = (pyramid.item(2 * node), pyramid.item(2 * node + 1));
            pyramid.0[node] = if key(right) > key(left) { right } else { left } as u32;
        }
        pyramid
    }

    /// `range` holds at least one item, and `key` is the one that the pyramid was built with.
    #[inline]
    pub fn greatest<K: PartialOrd>(&self, range: Range<usize>, key: impl Fn(usize) -> K) -> usize {
        let (mut best, mut best_key) = (range.start, key(range.start));
        let mut consider = |node: usize| {
            let item = self.item(node);
            if key(item) > best_key {
                (best, best_key) = (item, key(item));
            }
        };
        let (mut low, mut high) = (range.start + 1 + self.0.len(), range.end + self.0.len());
        while low < high {
            if low % 2 == 1 {
                consider(low);
            }
            if high % 2 == 1 {
                consider(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        best
    }

    #[inline]
    fn item(&self, node: usize) -> usize {
        self.0.get(node).map_or_else(|| node - self.0.len(), |&item| item as usize)
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn agrees_with_a_scan(items in proptest::collection::vec(0..50u8, 1..200), from: usize, count: usize) {
        let from = from % items.len();
        let range = from..from + 1 + count % (items.len() - from);
        let found = Pyramid::new(items.len(), |index| items[index]).greatest(range.clone(), |index| items[index]);
        assert!(range.contains(&found));
        assert_eq!(Some(&items[found]), items[range].iter().max());
    }
}
