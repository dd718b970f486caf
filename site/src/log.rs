use serde::{Deserialize, Serialize};

/// A list that only grows, oldest first, stored so that its newest part is one small file.
///
/// Older items move to numbered pages of `PAGE` items, which never change afterwards. A page is written before
/// the file that counts it, so a reader with a cached copy of that file still sees a whole list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log<T, const PAGE: usize> {
    pub pages: u32,
    pub recent: Vec<T>,
}

impl<T, const PAGE: usize> Default for Log<T, PAGE> {
    fn default() -> Self {
        Log { pages: 0, recent: Vec::new() }
    }
}

impl<T, const PAGE: usize> Log<T, PAGE> {
    pub fn count(&self) -> u64 {
        self.paged() + self.recent.len() as u64
    }

    /// Gives the number and the items of a page to write, if this filled one. A page's worth always stays recent.
    pub fn push(&mut self, item: T) -> Option<(u32, Vec<T>)> {
        self.recent.push(item);
        (self.recent.len() >= 2 * PAGE).then(|| {
            let number = self.pages;
            self.pages = number.saturating_add(1);
            (number, self.recent.drain(..PAGE).collect())
        })
    }

    /// The page that holds the item at `position`, or `None` if it is recent.
    pub fn page_of(&self, position: u64) -> Option<u32> {
        (position < self.paged()).then_some((position / PAGE as u64) as u32)
    }

    fn paged(&self) -> u64 {
        u64::from(self.pages) * PAGE as u64
    }
}

#[test]
fn full_pages_leave_in_order() {
    let mut log = Log::<u32, 2>::default();
    let pages: Vec<_> = (0..7).filter_map(|item| log.push(item)).collect();
    assert_eq!(pages, [(0, vec![0, 1]), (1, vec![2, 3])]);
    assert_eq!((log.count(), &log.recent[..]), (7, &[4, 5, 6][..]));
    assert_eq!([1, 3, 4].map(|position| log.page_of(position)), [Some(0), Some(1), None]);
}
