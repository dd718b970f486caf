//! The notes in a link: `note1` has the text of the first, and `at1` the keys of what it is about.
//!
//! Anybody can write a link, so a note is only ever text, and its place only ever a view of this run.

use warplens_analysis::names;
use warplens_present::link::Tab;

use crate::route::Route;

pub const MAX_NOTES: usize = 9;
pub const MAX_LETTERS: usize = 280;
/// It stands for itself in a URL, and is in no value of these keys.
const SEPARATOR: &str = "*";
const PLACE_KEYS: [&str; 11] =
    ["tab", "row", "table", "of", "scope", "event", "stretch", "t", "pair", "pair-rank", "pair-t"];

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub number: usize,
    pub text: String,
    pub place: Route,
}

pub fn all(route: &Route) -> Vec<Note> {
    let note = |number| {
        let text = names::visible(&names::clip(route.get(&format!("note{number}"))?, MAX_LETTERS));
        let (mut place, mut fields) =
            (Route::default(), route.get(&format!("at{number}")).unwrap_or("").split(SEPARATOR));
        while let Some(key) = fields.next() {
            place.set(key, fields.next().filter(|_| PLACE_KEYS.contains(&key)));
        }
        Some(Note { number, text, place })
    };
    (1..=MAX_NOTES).filter_map(note).collect()
}

/// What a new note would be about. The keys of a timeline or a comparison outlive their tabs, and are left out.
pub fn place_in(route: &Route) -> Route {
    let (mut place, tab) = (route.clone(), route.tab());
    place.retain(|key| match key {
        "event" | "t" => tab == Some(Tab::Timeline),
        "stretch" => tab.is_some_and(|tab| tab == Tab::Timeline || !tab.tables().is_empty()),
        _ => PLACE_KEYS.contains(&key) && (tab == Some(Tab::Compare) || !key.starts_with("pair")),
    });
    place
}

pub fn add(route: &mut Route, text: &str) {
    let place = place_in(route);
    let fields: Vec<&str> = PLACE_KEYS.into_iter().filter_map(|key| Some([key, place.get(key)?])).flatten().collect();
    let free = (1..=MAX_NOTES).find(|number| route.get(&format!("note{number}")).is_none());
    if let Some(number) = free.filter(|_| !text.trim().is_empty()) {
        route.set(&format!("note{number}"), Some(text.trim()));
        route.set(&format!("at{number}"), Some(fields.join(SEPARATOR)));
    }
}

/// `an event`
pub fn subject(place: &Route) -> String {
    let tab = place.tab().or(place.row().map(|row| Tab::of(row.table))).unwrap_or(Tab::Summary);
    match [place.get("event"), place.get("pair"), place.get("row"), place.get("stretch")] {
        [Some(_), ..] => "an event".to_owned(),
        [_, Some(_), ..] => "an event of the aligned step".to_owned(),
        [_, _, Some(_), _] => format!("a row of {}", tab.title()),
        [.., Some(_)] => "a time".to_owned(),
        _ => format!("the {} tab", tab.title()),
    }
}

impl Note {
    pub fn go_to(&self, route: &mut Route) {
        PLACE_KEYS.into_iter().for_each(|key| route.set(key, self.place.get(key)));
        // Each could hide it.
        ["q", "shut", "rank", "down"].into_iter().for_each(|key| route.remove(key));
    }

    pub fn remove(&self, route: &mut Route) {
        ["note", "at"].into_iter().for_each(|key| route.remove(&format!("{key}{}", self.number)));
    }
}

#[test]
fn a_note_leads_to_no_other_run_and_its_text_cannot_act() {
    let mut route = Route::parse("#run=own&note2=a%0Ab%E2%80%AE&at2=run*other*tab*kernels*file");
    let [note] = &all(&route)[..] else { panic!("there is one note") };
    assert_eq!(note.text, r"a\nb\u{202e}");
    note.go_to(&mut route);
    assert_eq!((route.get("run"), route.tab()), (Some("own"), Some(Tab::Kernels)));
}
