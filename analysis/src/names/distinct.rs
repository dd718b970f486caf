//! Tells apart the rows whose names are equal once shortened.

use std::collections::BTreeMap;

use super::clip;

/// More words than this make a title too long, so a number does the rest.
const MAX_ADDED_WORDS: usize = 2;
const WORD_CHARS: usize = 32;

/// Adds to equal titles the first word in which their full names differ. `name_of` gives the name at a place.
pub fn make_distinct(titles: &mut [String], name_of: impl Fn(usize) -> String) {
    for _ in 0..MAX_ADDED_WORDS {
        for twins in twins(titles) {
            let names: Vec<String> = twins.iter().map(|&at| name_of(at)).collect();
            let words: Vec<Vec<&str>> = names.iter().map(|name| words(name)).collect();
            let longest = words.iter().map(Vec::len).max().unwrap_or(0);
            let differs = |&place: &usize| words.iter().any(|own| own.get(place) != words[0].get(place));
            let Some(place) = (0..longest).find(differs) else { continue };
            for (&at, words) in twins.iter().zip(&words) {
                titles[at].extend(words.get(place).map(|word| format!(" [{}]", clip(word, WORD_CHARS))));
            }
        }
    }
    for mut twins in twins(titles) {
        twins.sort_by_cached_key(|&at| name_of(at));
        twins.iter().zip(1..).for_each(|(&at, number)| titles[at] += &format!(" ({number})"));
    }
}

/// The places of each title that stands more than once.
fn twins(titles: &[String]) -> Vec<Vec<usize>> {
    let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    titles.iter().enumerate().for_each(|(at, title)| places.entry(title).or_default().push(at));
    places.into_values().filter(|places| places.len() > 1).collect()
}

fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

#[test]
fn equal_titles_gain_what_differs() {
    let names = ["run<Pair<Tag::Force>>", "run<Pair<Tag::Energy>>", "lb_2_gpu", "lb_2_gpu__1", "a b", "a-b", "alone"];
    let mut titles = ["run", "run", "lb:2", "lb:2", "a", "a", "alone"].map(String::from);
    make_distinct(&mut titles, |at| names[at].to_owned());
    assert_eq!(titles, ["run [Force]", "run [Energy]", "lb:2", "lb:2 [1]", "a (1)", "a (2)", "alone"]);
}
