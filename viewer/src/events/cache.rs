use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};

use super::Result;

/// Loads each value once, and drops the least recently used when over its budget. What is on screen always stays.
pub struct Cache<K, V> {
    slots: RefCell<HashMap<K, Slot<V>>>,
    budget: usize,
    uses: Cell<u64>,
    frame: Cell<u64>,
}

struct Slot<V> {
    value: Shared<LocalBoxFuture<'static, Result<Rc<V>>>>,
    weight: usize,
    last_use: u64,
    last_frame: Option<u64>,
}

impl<K: Copy + Eq + Hash, V: 'static> Cache<K, V> {
    pub(super) fn new(budget: usize) -> Rc<Self> {
        Rc::new(Cache { slots: RefCell::default(), budget, uses: Cell::new(0), frame: Cell::new(0) })
    }

    pub(super) fn begin_frame(&self) {
        self.frame.update(|frame| frame + 1);
    }

    /// The value if it is in memory, where it then stays until the next frame.
    pub fn shown(&self, key: K) -> Option<Rc<V>> {
        let mut slots = self.slots.borrow_mut();
        let slot = slots.get_mut(&key)?;
        (slot.last_use, slot.last_frame) = (self.next_use(), Some(self.frame.get()));
        slot.value.peek()?.clone().ok()
    }

    /// `load` runs only if no one has asked for `key` yet.
    pub(super) async fn get(
        &self,
        key: K,
        weight: usize,
        load: impl Future<Output = Result<V>> + 'static,
    ) -> Result<Rc<V>> {
        if !self.slots.borrow().contains_key(&key) {
            self.make_room(weight);
        }
        let value = {
            let mut slots = self.slots.borrow_mut();
            let slot = slots.entry(key).or_insert_with(|| {
                let value = load.map(|loaded| loaded.map(Rc::new)).boxed_local().shared();
                Slot { value, weight, last_use: 0, last_frame: None }
            });
            slot.last_use = self.next_use();
            slot.value.clone()
        };
        value.await
    }

    fn next_use(&self) -> u64 {
        self.uses.replace(self.uses.get() + 1)
    }

    fn make_room(&self, needed: usize) {
        let mut slots = self.slots.borrow_mut();
        let is_off_screen = |slot: &Slot<V>| slot.last_frame != Some(self.frame.get());
        let mut spare: Vec<(K, &Slot<V>)> =
            slots.iter().filter(|(_, slot)| is_off_screen(slot)).map(|(&key, slot)| (key, slot)).collect();
        spare.sort_unstable_by_key(|(_, slot)| std::cmp::Reverse(slot.last_use));
        let mut weight = needed;
        spare.retain(|(_, slot)| {
            weight = weight.saturating_add(slot.weight);
            weight > self.budget
        });
        for key in spare.into_iter().map(|(key, _)| key).collect::<Vec<K>>() {
            slots.remove(&key);
        }
    }
}

#[test]
fn drops_the_least_recently_used_but_never_what_is_on_screen() {
    let cache = Cache::new(20);
    let get = |key: u8, value: u8| *cache.get(key, 10, async move { Ok(value) }).now_or_never().unwrap().unwrap();
    get(1, 1);
    cache.shown(1);
    assert_eq!([get(2, 2), get(3, 3), get(2, 0), get(4, 4)], [2, 3, 2, 4]);
    assert_eq!([1, 2, 3, 4].map(|key| cache.shown(key).is_some()), [true, true, false, true]);
    cache.begin_frame();
    get(5, 5);
    assert_eq!([1, 2, 4, 5].map(|key| cache.shown(key).is_some()), [false, false, true, true]);
}
