use std::collections::BTreeMap;

use super::row_tally::{RowKey, Tally};
use crate::Table;

/// A row's events inside and outside the scope. The whole is their sum, so one pass gives both tables.
#[derive(Default)]
pub(super) struct Split {
    pub inside: Option<Tally>,
    pub outside: Tally,
}

impl Split {
    #[inline]
    pub fn side(&mut self, is_inside: bool) -> &mut Tally {
        if is_inside { self.inside.get_or_insert_default() } else { &mut self.outside }
    }

    pub fn absorb(&mut self, other: &Split) {
        other.inside.iter().for_each(|inside| self.side(true).absorb(inside));
        self.outside.absorb(&other.outside);
    }
}

/// The rows of one part. Events find theirs by a small number, such as their label, so names are spelled once.
#[derive(Default)]
pub(super) struct Tallies {
    slots: Vec<Option<u32>>,
    places: BTreeMap<(Table, RowKey), u32>,
    splits: Vec<Split>,
}

impl Tallies {
    #[inline]
    pub fn row(&mut self, number: usize, key: impl FnOnce() -> (Table, RowKey)) -> &mut Split {
        let place = self.slots.get(number).copied().flatten().unwrap_or_else(|| self.add(number, key()));
        &mut self.splits[place as usize]
    }

    pub fn into_rows(mut self) -> impl Iterator<Item = ((Table, RowKey), Split)> {
        self.places.into_iter().map(move |(key, place)| (key, std::mem::take(&mut self.splits[place as usize])))
    }

    fn add(&mut self, number: usize, key: (Table, RowKey)) -> u32 {
        self.slots.resize(self.slots.len().max(number + 1), None);
        *self.slots[number].insert(*self.places.entry(key).or_insert_with(|| {
            self.splits.push(Split::default());
            self.splits.len() as u32 - 1
        }))
    }
}
