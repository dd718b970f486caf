//! Tells a counter in a range's name (`step 17`) from a number that is part of the name (`invoke_0`).
//!
//! A counter moves on and does not come back to a value. A name's number recurs in every step.

use rustc_hash::FxHashMap;
use warplens_profile::stable_hash;

/// Stands for a number in a [`Numbered::template`].
const HOLE: char = '\0';
const ADDRESS_DIGITS: usize = 10;

/// A name, taken apart at its numbers.
pub(crate) struct Numbered {
    pub template: String,
    /// A hash of each run of digits.
    pub values: Vec<u64>,
}

impl Numbered {
    /// `None` for a name without digits.
    pub fn parse(name: &str) -> Option<Numbered> {
        let values: Vec<u64> = runs(name).filter(|run| is_number(run)).map(stable_hash).collect();
        (!values.is_empty()).then(|| Numbered { template: replace_numbers(name, HOLE, |_| true), values })
    }
}

/// How the number at one place of a template moves on one thread.
#[derive(Clone, Default)]
pub(crate) struct Trail {
    last: Option<u64>,
    /// A stay on one value is one visit, however many ranges it lasts.
    visits: FxHashMap<u64, u32>,
}

impl Trail {
    pub fn step(&mut self, value: u64) {
        if self.last.replace(value) != Some(value) {
            *self.visits.entry(value).or_default() += 1;
        }
    }
}

/// What the trails of all threads say about one place of a template.
#[derive(Clone, Copy, Default)]
pub(crate) struct Evidence {
    most_values_on_a_thread: usize,
    values: usize,
    revisited_values: usize,
    visits: u64,
    /// To values that were visited three times or more.
    habitual_visits: u64,
}

impl Evidence {
    pub fn absorb(&mut self, other: &Evidence) {
        self.most_values_on_a_thread = self.most_values_on_a_thread.max(other.most_values_on_a_thread);
        self.values += other.values;
        self.revisited_values += other.revisited_values;
        self.visits += other.visits;
        self.habitual_visits += other.habitual_visits;
    }

    pub fn add(&mut self, trail: &Trail) {
        self.most_values_on_a_thread = self.most_values_on_a_thread.max(trail.visits.len());
        self.values += trail.visits.len();
        for visits in trail.visits.values().map(|&visits| u64::from(visits)) {
            self.visits += visits;
            self.revisited_values += usize::from(visits >= 2);
            self.habitual_visits += if visits >= 3 { visits } else { 0 };
        }
    }

    /// Two values are too few to tell by behaviour, so then the number must stand apart as counters do.
    fn is_counter(&self, stands_apart: bool) -> bool {
        let recurs = self.habitual_visits * 20 >= self.visits || self.revisited_values * 2 >= self.values;
        !recurs && self.most_values_on_a_thread >= if stands_apart { 2 } else { 3 }
    }
}

/// `name` with `N` for each counter. `evidence` has an entry for each of its numbers.
pub(crate) fn fold(name: &str, evidence: &[Evidence]) -> String {
    let mut places = evidence.iter();
    replace_numbers(name, 'N', |before| {
        places.next().is_some_and(|place| place.is_counter(before.ends_with([' ', '#', '='])))
    })
}

/// `replaces` gets the text before each number in turn.
fn replace_numbers(name: &str, stand_in: char, mut replaces: impl FnMut(&str) -> bool) -> String {
    let mut text = String::with_capacity(name.len());
    for run in runs(name) {
        if !is_number(run) || !(replaces(&text) || run.starts_with("0x")) {
            text.push_str(run);
            continue;
        }
        // Fortran pads a number to a width, so the spaces before it come and go with its digits.
        let words = text.trim_end_matches(' ');
        let is_spaced =
            words.len() < text.len() && stand_in != HOLE && (!words.ends_with(['=', '#']) || words.ends_with(" ="));
        text.truncate(words.len() + usize::from(is_spaced));
        text.push(stand_in);
    }
    text
}

/// Cuts `name` wherever digits begin or end. An address is one number, and differs from run to run.
fn runs(mut name: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let digits = name.strip_prefix("0x").map_or(0, |rest| rest.bytes().take_while(u8::is_ascii_hexdigit).count());
        let length = match digits {
            ADDRESS_DIGITS.. => 2 + digits,
            _ => name.find(|c: char| c.is_ascii_digit() != is_number(name)).unwrap_or(name.len()),
        };
        let run;
        (run, name) = name.split_at(length);
        (length > 0).then_some(run)
    })
}

fn is_number(run: &str) -> bool {
    run.starts_with(|c: char| c.is_ascii_digit())
}

#[test]
fn an_address_is_never_part_of_a_name() {
    assert_eq!(fold("run of <Engine at 0x7bd70f27fa90>, mask 0xff", &[]), "run of <Engine at N>, mask 0xff");
}
